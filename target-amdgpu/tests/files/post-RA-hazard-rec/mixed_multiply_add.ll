; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A multiply-add into half of a register forwards its result late.
; CHECK: v_fma_mixlo_f16
; CHECK: s_nop 0
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_fma_mixlo_f16 v0, v1, v2, v3
    v_mov_b32 v4, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_fma_mixlo_f16 v0, v1, v2, v3
;   s_nop 0
;   v_mov_b32_e32 v4, v0
;   s_endpgm
