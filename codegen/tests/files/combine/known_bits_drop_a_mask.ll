; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A mask that clears only bits which are zero already goes.
; CHECK: G_LSHR
; CHECK-NOT: G_AND
define i32 @f(i32 %x) {
  %high = lshr i32 %x, 24
  %r = and i32 %high, 255
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_LSHR %0, i32 24
;     G_RETURN %1
