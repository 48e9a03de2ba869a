; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; An element at a variable index is chosen among all of them.
; CHECK: G_SELECT
; CHECK: G_SELECT
; CHECK-NOT: G_SELECT
define i32 @f(<3 x i32> %v, i32 %i) {
  %r = extractelement <3 x i32> %v, i32 %i
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 3
;     %4:_(i1) = G_ICMP %3, i32 1, intpred(eq)
;     %5:_(i32) = G_SELECT %4, %1, %0
;     %6:_(i1) = G_ICMP %3, i32 2, intpred(eq)
;     %7:_(i32) = G_SELECT %6, %2, %5
;     G_RETURN %7
