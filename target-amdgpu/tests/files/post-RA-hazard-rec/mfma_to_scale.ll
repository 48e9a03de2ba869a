; RUN: comber-llc -mcpu=gfx950 -O0 %s -o -
; A scale is read like a factor, even where it lies in the accumulator.
; CHECK: v_mfma_scale
; CHECK: s_nop 11
; CHECK: v_mfma_scale
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v4, v4
    v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v0, v4", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v4, v4 op_sel_hi:[0,0,0]
;   s_nop 11
;   v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v0, v4 op_sel_hi:[0,0,0]
;   s_endpgm
