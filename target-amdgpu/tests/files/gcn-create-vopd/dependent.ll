; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=gcn-create-vopd %s -o - | comber-llc -x mir -run-pass=gcn-create-vopd | comber-llc -x mir -O0 -start-after=gcn-create-vopd
; An instruction does not move up past one that it depends on.
; CHECK: reads_result:
; CHECK-NOT: v_dual
; CHECK: other_lanes:
; CHECK-NOT: v_dual
; CHECK: overwrites_source:
; CHECK-NOT: v_dual
define amdgpu_kernel void @reads_result() {
  call void asm sideeffect "
    v_add_f32 v0, v4, v5
    v_mul_f32 v1, v0, v6", ""()
  ret void
}

define amdgpu_kernel void @other_lanes() {
  call void asm sideeffect "
    v_mov_b32 v0, 0
    s_mov_b32 exec_lo, -1
    v_mov_b32 v1, 0", ""()
  ret void
}

define amdgpu_kernel void @overwrites_source() {
  call void asm sideeffect "
    v_mov_b32 v0, 0
    v_not_b32 v5, v1
    v_mov_b32 v1, 0", ""()
  ret void
}

; OUTPUT:
; reads_result:
;   v_add_f32_e32 v0, v4, v5
;   v_mul_f32_e32 v1, v0, v6
;   s_endpgm
; other_lanes:
;   v_mov_b32_e32 v0, 0
;   s_mov_b32 exec_lo, -1
;   v_mov_b32_e32 v1, 0
;   s_endpgm
; overwrites_source:
;   v_mov_b32_e32 v0, 0
;   v_not_b32_e32 v5, v1
;   v_mov_b32_e32 v1, 0
;   s_endpgm
