; RUN: comber-llc -mcpu=gfx942 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; A carry moves to VCC, where the short forms have it.
; CHECK: v_add_co_u32_e32 v0, vcc, v0, v2
; CHECK: s_nop 1
; CHECK: v_addc_co_u32_e32 v1, vcc, v1, v3, vcc
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_add_co_u32_e64 v0, s[2:3], v0, v2
    s_nop 1
    v_addc_co_u32_e64 v1, s[2:3], v1, v3, s[2:3]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_add_co_u32_e32 v0, vcc, v0, v2
;   s_nop 1
;   v_addc_co_u32_e32 v1, vcc, v1, v3, vcc
;   s_endpgm
