; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; A permutation of lanes cannot follow `v_cmpx`, even with a `v_nop` between them.
; CHECK: v_nop
; CHECK: v_mov_b32_e32 v3, v3
; CHECK: v_permlanex16_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_cmpx_eq_u32 v0, v1
    v_nop
    v_permlanex16_b32 v2, v3, s0, s1", ""()
  ret void
}

; OUTPUT:
; k:
;   v_cmpx_eq_u32_e32 v0, v1
;   v_nop
;   v_mov_b32_e32 v3, v3
;   v_permlanex16_b32 v2, v3, s0, s1
;   s_endpgm
