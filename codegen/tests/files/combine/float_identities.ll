; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Adding negative zero changes no float, and neither does positive zero where its sign does not matter.
; CHECK-NOT: G_FADD
; CHECK: G_RETURN %0
; CHECK-NOT: G_FADD
; CHECK: G_RETURN %0
define float @negative(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

define float @unsigned(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN %0
; body: |
;   bb.0:
;     G_RETURN %0
