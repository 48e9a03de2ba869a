; RUN: comber-llc -mcpu=gfx9-4-generic -O0 %s -o -
; Code for both gfx942 and gfx950 waits as long as gfx950 needs.
; CHECK: v_mfma_f32
; CHECK: s_nop 7
; CHECK: v_mfma_f64
; CHECK: s_nop 15
; CHECK: s_nop 2
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    v_mov_b32 v8, v0
    v_mfma_f64_16x16x4_f64 v[16:23], v[4:5], v[6:7], v[16:23]
    v_mov_b32 v16, 0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
;   s_nop 7
;   v_mov_b32_e32 v8, v0
;   v_mfma_f64_16x16x4_f64 v[16:23], v[4:5], v[6:7], v[16:23]
;   s_nop 15
;   s_nop 2
;   v_mov_b32_e32 v16, 0
;   s_endpgm
