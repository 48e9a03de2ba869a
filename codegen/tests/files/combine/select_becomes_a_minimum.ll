; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A choice of the smaller of two integers is their minimum.
; CHECK-NOT: G_SELECT
; CHECK: G_SMIN
define i32 @f(i32 %x, i32 %y) {
  %is_greater = icmp sgt i32 %x, %y
  %r = select i1 %is_greater, i32 %y, i32 %x
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_SMIN %1, %0
;     G_RETURN %2
