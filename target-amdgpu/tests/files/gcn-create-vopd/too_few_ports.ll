; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=gcn-create-vopd %s -o - | comber-llc -x mir -run-pass=gcn-create-vopd | comber-llc -x mir -O0 -start-after=gcn-create-vopd
; Two instructions stay apart if they need the same port.
; CHECK: even_results:
; CHECK-NOT: v_dual
; CHECK: one_bank:
; CHECK-NOT: v_dual
; CHECK: two_literals:
; CHECK-NOT: v_dual
; CHECK: three_scalars:
; CHECK-NOT: v_dual
define amdgpu_kernel void @even_results() {
  call void asm sideeffect "
    v_add_f32 v0, v4, v5
    v_mul_f32 v2, v7, v6", ""()
  ret void
}

define amdgpu_kernel void @one_bank() {
  call void asm sideeffect "
    v_mul_f32 v0, s0, v4
    v_mul_f32 v1, s0, v8", ""()
  ret void
}

define amdgpu_kernel void @two_literals() {
  call void asm sideeffect "
    v_mov_b32 v0, 100
    v_mov_b32 v1, 200", ""()
  ret void
}

define amdgpu_kernel void @three_scalars() {
  call void asm sideeffect "
    v_cndmask_b32 v0, s0, v4, vcc_lo
    v_mov_b32 v1, s1", ""()
  ret void
}

; OUTPUT:
; even_results:
;   v_add_f32_e32 v0, v4, v5
;   v_mul_f32_e32 v2, v7, v6
;   s_endpgm
; one_bank:
;   v_mul_f32_e32 v0, s0, v4
;   v_mul_f32_e32 v1, s0, v8
;   s_endpgm
; two_literals:
;   v_mov_b32_e32 v0, 0x64
;   v_mov_b32_e32 v1, 0xc8
;   s_endpgm
; three_scalars:
;   v_cndmask_b32_e32 v0, s0, v4, vcc_lo
;   v_mov_b32_e32 v1, s1
;   s_endpgm
