; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; These would be wrong to fold for a negative zero, an infinity or a NaN.
; CHECK: G_FADD
; CHECK: G_FMUL
; CHECK: G_FSUB
; CHECK: G_FSUB
define float @plus_zero(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @times_zero(float %x) {
  %r = fmul float %x, 0.0
  ret float %r
}

define float @minus_itself(float %x) {
  %r = fsub float %x, %x
  ret float %r
}

define float @from_zero(float %x) {
  %r = fsub float 0.0, %x
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = G_FADD %0, f32 0x0
;     G_RETURN %1
; body: |
;   bb.0:
;     %1:_(f32) = G_FMUL %0, f32 0x0
;     G_RETURN %1
; body: |
;   bb.0:
;     %1:_(f32) = G_FSUB %0, %0
;     G_RETURN %1
; body: |
;   bb.0:
;     %1:_(f32) = G_FSUB f32 0x0, %0
;     G_RETURN %1
