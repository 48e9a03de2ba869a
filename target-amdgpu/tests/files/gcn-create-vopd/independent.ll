; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=gcn-create-vopd %s -o - | comber-llc -x mir -run-pass=gcn-create-vopd | comber-llc -x mir -O0 -start-after=gcn-create-vopd
; Two independent instructions issue together, even with another between them.
; CHECK: v_dual_add_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v8, v7
; CHECK: s_mov_b32 s0, 0
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_add_f32 v0, v4, v5
    s_mov_b32 s0, 0
    v_mul_f32 v1, v8, v7", ""()
  ret void
}

; OUTPUT:
; k:
;   v_dual_add_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v8, v7
;   s_mov_b32 s0, 0
;   s_endpgm
