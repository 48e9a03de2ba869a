; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A shift up and back down clears the high bits.
; CHECK-NOT: G_SHL
; CHECK: G_AND %0, i32 16777215
define i32 @f(i32 %x) {
  %up = shl i32 %x, 8
  %r = lshr i32 %up, 8
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_AND %0, i32 16777215
;     G_RETURN %1
