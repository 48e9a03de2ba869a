; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; What comes of a denormal, and which NaN results, depends on the hardware.
; CHECK: G_FMUL
; CHECK: G_FSUB
define float @denormal(float %x) {
  %r = fmul float f0x00000001, 2.0
  ret float %r
}

define float @nan(float %x) {
  %r = fsub float +inf, +inf
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = G_FMUL f32 0x1, f32 0x40000000
;     G_RETURN %1
; body: |
;   bb.0:
;     %1:_(f32) = G_FSUB f32 0x7f800000, f32 0x7f800000
;     G_RETURN %1
