; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Constants fold with the rounding and the signed zeros of IEEE 754.
; CHECK: G_RETURN f32 0x3eaaaaab
; CHECK: G_RETURN f32 0x80000000
; CHECK: G_RETURN f32 0x4b800002
define float @third(float %x) {
  %r = fdiv float 1.0, 3.0
  ret float %r
}

define float @least_zero(float %x) {
  %r = call float @llvm.minimum(float 0.0, float -0.0)
  ret float %r
}

define float @tie(float %x) {
  %r = sitofp i32 16777219 to float
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x3eaaaaab
; body: |
;   bb.0:
;     G_RETURN f32 0x80000000
; body: |
;   bb.0:
;     G_RETURN f32 0x4b800002
