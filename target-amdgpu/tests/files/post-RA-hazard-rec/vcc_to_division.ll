; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; `v_div_fmas` reads VCC four wait states after the VALU writes it. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_cmp_eq_u32_e32
; CHECK: s_nop 3
; CHECK: v_div_fmas_f32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_cmp_eq_u32 vcc, v0, v1
    v_div_fmas_f32 v2, v0, v1, v3", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_cmp_eq_u32 vcc, v0, v1
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_div_fmas_f32 v2, v0, v1, v3", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_cmp_eq_u32_e32 vcc, v0, v1
;   s_nop 3
;   v_div_fmas_f32 v2, v0, v1, v3
;   s_endpgm
; apart:
;   v_cmp_eq_u32_e32 vcc, v0, v1
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_div_fmas_f32 v2, v0, v1, v3
;   s_endpgm
