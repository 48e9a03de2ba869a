; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A short MFMA that overwrites the result of a long one does not hide it.
; CHECK: v_mfma_f32_4x4x1_16b_f32
; CHECK: s_nop 8
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]
    v_mfma_f32_4x4x1_16b_f32 v[0:3], v8, v9, 0
    v_mov_b32 v20, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]
;   v_mfma_f32_4x4x1_16b_f32 v[0:3], v8, v9, 0
;   s_nop 8
;   v_mov_b32_e32 v20, v0
;   s_endpgm
