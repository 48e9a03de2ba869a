; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A 64-bit product of two extended halves of words is computed in 32 bits.
; CHECK: i32{{.*}}G_MUL
; CHECK: G_ZEXT
define i64 @f(i16 %x, i16 %y) {
  %left = zext i16 %x to i64
  %right = zext i16 %y to i64
  %r = mul i64 %left, %right
  ret i64 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_ZEXT %0
;     %3:_(i32) = G_ZEXT %1
;     %4:_(i32) = nuw G_MUL %2, %3
;     %5:_(i64) = G_ZEXT %4
;     G_RETURN %5
