; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; A pair whose sources differ in parity stays.
; CHECK: v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v7
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v7", ""()
  ret void
}

; OUTPUT:
; k:
;   v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v7
;   s_endpgm
