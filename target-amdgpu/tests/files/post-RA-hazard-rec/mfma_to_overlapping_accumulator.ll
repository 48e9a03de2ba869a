; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; An MFMA accumulates onto a part of an earlier result five wait states later. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_mfma_f32_16x16x16_f16
; CHECK: s_nop 4
; CHECK: v_mfma_f32_16x16x16_f16
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
    v_mfma_f32_16x16x16_f16 v[20:23], v[8:9], v[10:11], v[2:5]", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_mfma_f32_16x16x16_f16 v[20:23], v[8:9], v[10:11], v[2:5]", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
;   s_nop 4
;   v_mfma_f32_16x16x16_f16 v[20:23], v[8:9], v[10:11], v[2:5]
;   s_endpgm
; apart:
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_mfma_f32_16x16x16_f16 v[20:23], v[8:9], v[10:11], v[2:5]
;   s_endpgm
