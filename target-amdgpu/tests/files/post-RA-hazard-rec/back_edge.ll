; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A hazard crosses the back edge of a loop.
; CHECK: s_nop 5
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
  1:
    v_mov_b32 v20, v0
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
    s_cbranch_scc0 1b", ""()
  ret void
}

; OUTPUT:
; k:
; .LBB0_0:
;   s_nop 5
;   v_mov_b32_e32 v20, v0
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
;   s_cbranch_scc0 .LBB0_0
;   s_endpgm
