; RUN: comber-llc -mcpu=gfx942 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; A mask stays where it is if VCC has another use meanwhile.
; CHECK: read:
; CHECK: v_cmp_eq_u32_e64 s[2:3], v0, v1
; CHECK: s_nop 1
; CHECK: v_cndmask_b32_e64 v2, v0, v1, s[2:3]
; CHECK: s_mov_b64 s[4:5], vcc
; CHECK: written:
; CHECK: v_cmp_eq_u32_e64 s[2:3], v0, v1
; CHECK: s_nop 1
; CHECK: s_mov_b64 vcc, 0
; CHECK: v_cndmask_b32_e64 v2, v0, v1, s[2:3]
define amdgpu_kernel void @read() {
  call void asm sideeffect "
    v_cmp_eq_u32_e64 s[2:3], v0, v1
    s_nop 1
    v_cndmask_b32_e64 v2, v0, v1, s[2:3]
    s_mov_b64 s[4:5], vcc", ""()
  ret void
}

define amdgpu_kernel void @written() {
  call void asm sideeffect "
    v_cmp_eq_u32_e64 s[2:3], v0, v1
    s_nop 1
    s_mov_b64 vcc, 0
    v_cndmask_b32_e64 v2, v0, v1, s[2:3]", ""()
  ret void
}

; OUTPUT:
; read:
;   v_cmp_eq_u32_e64 s[2:3], v0, v1
;   s_nop 1
;   v_cndmask_b32_e64 v2, v0, v1, s[2:3]
;   s_mov_b64 s[4:5], vcc
;   s_endpgm
; written:
;   v_cmp_eq_u32_e64 s[2:3], v0, v1
;   s_nop 1
;   s_mov_b64 vcc, 0
;   v_cndmask_b32_e64 v2, v0, v1, s[2:3]
;   s_endpgm
