; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A wait of more than 16 wait states takes two nops.
; CHECK: v_mfma_f32_32x32x2_f32
; CHECK: s_nop 15
; CHECK: s_nop 1
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mfma_f32_32x32x2_f32 v[0:15], v16, v17, 0
    v_mov_b32 v20, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mfma_f32_32x32x2_f32 v[0:15], v16, v17, 0
;   s_nop 15
;   s_nop 1
;   v_mov_b32_e32 v20, v0
;   s_endpgm
