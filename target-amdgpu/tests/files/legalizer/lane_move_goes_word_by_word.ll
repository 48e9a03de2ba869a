; RUN: comber-llc -mcpu=gfx1100 -stop-after=legalizer %s -o -
; A long value moves between lanes a word at a time, by the same lane numbers.
; CHECK: @permlane16
; CHECK: @permlane16
define i64 @f(i64 %x) {
  %moved = call i64 @llvm.amdgcn.permlane16.i64(i64 %x, i64 %x, i32 1, i32 2, i1 false, i1 false)
  ret i64 %moved
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 18
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %4:_(i64) = G_MERGE_VALUES %2, %3
;     %5:_(i32) = G_TRUNC %4
;     %6:_(i32) = G_EXTRACT %4, 32
;     %7:_(i32) = G_TRUNC %4
;     %8:_(i32) = G_EXTRACT %4, 32
;     %9:_(i32) = G_INTRINSIC intrinsic(@permlane16), %5, %7, i32 1, i32 2, i1 0, i1 0
;     %10:_(i32) = G_INTRINSIC intrinsic(@permlane16), %6, %8, i32 1, i32 2, i1 0, i1 0
;     %11:_(i64) = G_MERGE_VALUES %9, %10
;     %12:_(i32) = G_TRUNC %11
;     %13:_(i32) = G_EXTRACT %11, 32
;     G_RETURN %12, %13
