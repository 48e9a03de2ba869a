; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; A division by a constant is a high product and a shift.
; CHECK-NOT: G_UDIV
; CHECK: G_UMULH
; CHECK: G_LSHR
define i32 @f(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_UMULH %0, i32 -858993459
;     %2:_(i32) = G_LSHR %1, i32 3
;     G_RETURN %2
