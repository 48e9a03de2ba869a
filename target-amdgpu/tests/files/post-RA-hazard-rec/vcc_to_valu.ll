; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; The VALU reads VCC two wait states after it writes it. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_cmp_eq_u32_e32
; CHECK: s_nop 1
; CHECK: v_cndmask_b32_e32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_cmp_eq_u32 vcc, v0, v1
    v_cndmask_b32 v2, v0, v1, vcc", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_cmp_eq_u32 vcc, v0, v1
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_cndmask_b32 v2, v0, v1, vcc", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_cmp_eq_u32_e32 vcc, v0, v1
;   s_nop 1
;   v_cndmask_b32_e32 v2, v0, v1, vcc
;   s_endpgm
; apart:
;   v_cmp_eq_u32_e32 vcc, v0, v1
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_cndmask_b32_e32 v2, v0, v1, vcc
;   s_endpgm
