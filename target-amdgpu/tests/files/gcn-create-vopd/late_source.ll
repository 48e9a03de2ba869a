; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=gcn-create-vopd %s -o - | comber-llc -x mir -run-pass=gcn-create-vopd | comber-llc -x mir -O0 -start-after=gcn-create-vopd
; No pair is made whose second half would keep the first waiting for a source, unless that waits as long anyway.
; CHECK: second_waits:
; CHECK-NOT: v_dual
; CHECK: both_wait:
; CHECK: v_dual_add_f32
define amdgpu_kernel void @second_waits() {
  call void asm sideeffect "
    v_not_b32 v7, v8
    v_add_f32 v0, v4, v5
    v_mul_f32 v1, v7, v6", ""()
  ret void
}

define amdgpu_kernel void @both_wait() {
  call void asm sideeffect "
    v_not_b32 v7, v8
    v_add_f32 v0, v4, v7
    v_mul_f32 v1, v7, v6", ""()
  ret void
}

; OUTPUT:
; second_waits:
;   v_not_b32_e32 v7, v8
;   v_add_f32_e32 v0, v4, v5
;   v_mul_f32_e32 v1, v7, v6
;   s_endpgm
; both_wait:
;   v_not_b32_e32 v7, v8
;   v_dual_add_f32 v0, v4, v7 :: v_dual_mul_f32 v1, v7, v6
;   s_endpgm
