; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; A WMMA cannot multiply the result of the one just before it.
; CHECK: v_wmma_f16_16x16x16_f16
; CHECK: v_nop
; CHECK: v_wmma_f32_16x16x16_f16
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]
    v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]
;   v_nop
;   v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]
;   s_endpgm
