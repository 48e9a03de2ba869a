; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=gcn-create-vopd %s -o - | comber-llc -x mir -run-pass=gcn-create-vopd | comber-llc -x mir -O0 -start-after=gcn-create-vopd
; Two instructions with sources of one parity are paired only if one can take its sources in the other slots.
; CHECK: even:
; CHECK-NOT: v_dual
; CHECK: odd:
; CHECK-NOT: v_dual
; CHECK: as_sum:
; CHECK: v_dual_mov_b32 v1, v6 :: v_dual_add_nc_u32 v0, 0, v4
; CHECK: commuted:
; CHECK: v_dual_mul_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v6, v7
define amdgpu_kernel void @even() {
  call void asm sideeffect "
    v_sub_f32 v0, s0, v4
    v_sub_f32 v1, s0, v6", ""()
  ret void
}

define amdgpu_kernel void @odd() {
  call void asm sideeffect "
    v_mul_f32 v0, s0, v5
    v_mul_f32 v1, s0, v7", ""()
  ret void
}

define amdgpu_kernel void @as_sum() {
  call void asm sideeffect "
    v_mov_b32 v0, v4
    v_mov_b32 v1, v6", ""()
  ret void
}

define amdgpu_kernel void @commuted() {
  call void asm sideeffect "
    v_mul_f32 v0, v4, v5
    v_mul_f32 v1, v6, v7", ""()
  ret void
}

; OUTPUT:
; even:
;   v_sub_f32_e32 v0, s0, v4
;   v_sub_f32_e32 v1, s0, v6
;   s_endpgm
; odd:
;   v_mul_f32_e32 v0, s0, v5
;   v_mul_f32_e32 v1, s0, v7
;   s_endpgm
; as_sum:
;   v_dual_mov_b32 v1, v6 :: v_dual_add_nc_u32 v0, 0, v4
;   s_endpgm
; commuted:
;   v_dual_mul_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v6, v7
;   s_endpgm
