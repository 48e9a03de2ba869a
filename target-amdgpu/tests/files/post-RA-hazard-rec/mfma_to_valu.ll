; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; The VALU reads the result of an MFMA of four passes seven wait states later. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_mfma_f32_16x16x16_f16
; CHECK: s_nop 6
; CHECK: v_add_f32_e32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
    v_add_f32 v20, v3, v3", ""()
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
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_add_f32 v20, v3, v3", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
;   s_nop 6
;   v_add_f32_e32 v20, v3, v3
;   s_endpgm
; apart:
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_add_f32_e32 v20, v3, v3
;   s_endpgm
