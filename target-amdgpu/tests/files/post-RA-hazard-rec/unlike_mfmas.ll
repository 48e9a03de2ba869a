; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; An accumulator is forwarded only between MFMAs of one opcode.
; CHECK: in_a_row:
; CHECK: v_mfma_f32_16x16x4_f32
; CHECK: s_nop 7
; CHECK: v_mfma_f32_16x16x16_f16
; CHECK: s_nop 4
; CHECK: v_mfma_f32_16x16x16_bf16
; CHECK: around_a_loop:
; CHECK: s_nop 3
; CHECK: v_mfma_f32_16x16x4_f32
; CHECK: s_nop 7
; CHECK: v_mfma_f32_16x16x16_f16
define amdgpu_kernel void @in_a_row() {
  call void asm sideeffect "
    v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]
    v_mfma_f32_16x16x16_bf16 v[0:3], v[8:9], v[10:11], v[0:3]
    v_mfma_f32_16x16x16_bf16 v[0:3], v[8:9], v[10:11], v[0:3]", ""()
  ret void
}

define amdgpu_kernel void @around_a_loop() {
  call void asm sideeffect "
  1:
    v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]
    s_cbranch_scc0 1b", ""()
  ret void
}

; OUTPUT:
; in_a_row:
;   v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]
;   s_nop 7
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]
;   s_nop 4
;   v_mfma_f32_16x16x16_bf16 v[0:3], v[8:9], v[10:11], v[0:3]
;   v_mfma_f32_16x16x16_bf16 v[0:3], v[8:9], v[10:11], v[0:3]
;   s_endpgm
; around_a_loop:
; .LBB1_0:
;   s_nop 3
;   v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]
;   s_nop 7
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]
;   s_cbranch_scc0 .LBB1_0
;   s_endpgm
