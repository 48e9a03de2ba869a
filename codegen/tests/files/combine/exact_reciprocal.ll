; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A division by a power of two is a multiplication. One by three is not.
; CHECK: G_FMUL %0, f32 0x3e800000
; CHECK: G_FDIV
define float @four(float %x) {
  %r = fdiv float %x, 4.0
  ret float %r
}

define float @three(float %x) {
  %r = fdiv float %x, 3.0
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = G_FMUL %0, f32 0x3e800000
;     G_RETURN %1
; body: |
;   bb.0:
;     %1:_(f32) = G_FDIV %0, f32 0x40400000
;     G_RETURN %1
