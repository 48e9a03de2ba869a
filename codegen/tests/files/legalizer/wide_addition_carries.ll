; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; An `i128` is two halves, with a carry between them.
; CHECK: G_ADD
; CHECK: G_ICMP{{.*}}ult
; CHECK: G_ADD
; CHECK: G_ADD
define i128 @f(i128 %x, i128 %y) {
  %r = add i128 %x, %y
  ret i128 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 3
;     %4:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 4
;     %5:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 5
;     %6:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 6
;     %7:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 7
;     %8:_(i64) = G_MERGE_VALUES %0, %1
;     %9:_(i64) = G_MERGE_VALUES %2, %3
;     %10:_(i64) = G_MERGE_VALUES %4, %5
;     %11:_(i64) = G_MERGE_VALUES %6, %7
;     %12:_(i64) = G_ADD %8, %10
;     %13:_(i1) = G_ICMP %12, %8, intpred(ult)
;     %14:_(i64) = G_ADD %9, %11
;     %15:_(i64) = G_ZEXT %13
;     %16:_(i64) = G_ADD %14, %15
;     %17:_(i32) = G_TRUNC %12
;     %18:_(i32) = G_EXTRACT %12, 32
;     %19:_(i32) = G_TRUNC %16
;     %20:_(i32) = G_EXTRACT %16, 32
;     G_RETURN %17, %18, %19, %20
