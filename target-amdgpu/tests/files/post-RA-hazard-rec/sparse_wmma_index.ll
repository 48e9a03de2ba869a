; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; The indices of a sparse product must not be the last result. Its accumulator may.
; CHECK: v_wmma
; CHECK-NOT: v_nop
; CHECK: v_swmmac
; CHECK: v_nop
; CHECK: v_swmmac
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]
    v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[16:23], v32
    v_swmmac_f32_16x16x32_f16 v[24:31], v[8:11], v[16:23], v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]
;   v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[16:23], v32
;   v_nop
;   v_swmmac_f32_16x16x32_f16 v[24:31], v[8:11], v[16:23], v0
;   s_endpgm
