; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; A pair with two even sources in one slot is split, so that neither half overwrites a source of the next.
; CHECK: in_order:
; CHECK: v_mov_b32_e32 v0, v4
; CHECK: v_fmac_f32_e32 v1, v6, v7
; CHECK: reversed:
; CHECK: v_mov_b32_e32 v1, v0
; CHECK: v_mov_b32_e32 v0, v6
define amdgpu_kernel void @in_order() {
  call void asm sideeffect "
    v_dual_mov_b32 v0, v4 :: v_dual_fmac_f32 v1, v6, v7", ""()
  ret void
}

define amdgpu_kernel void @reversed() {
  call void asm sideeffect "
    v_dual_mov_b32 v0, v6 :: v_dual_mov_b32 v1, v0", ""()
  ret void
}

; OUTPUT:
; in_order:
;   v_mov_b32_e32 v0, v4
;   v_fmac_f32_e32 v1, v6, v7
;   s_endpgm
; reversed:
;   v_mov_b32_e32 v1, v0
;   v_mov_b32_e32 v0, v6
;   s_endpgm
