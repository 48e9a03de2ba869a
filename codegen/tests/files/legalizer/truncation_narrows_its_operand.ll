; RUN: comber-llc -mcpu=gfx942 -O0 -stop-after=simplify %s -o -
; A sum whose low word is used in two blocks is still computed in 32 bits.
; CHECK-NOT: (i64) = G_ADD
; CHECK: (i32) = G_ADD
; CHECK-NOT: G_ADD
define i32 @f(i64 %x, i64 %y) {
entry:
  %sum = add i64 %x, %y
  %low = trunc i64 %sum to i32
  %is_zero = icmp eq i32 %low, 0
  br i1 %is_zero, label %zero, label %other
zero:
  ret i32 7
other:
  ret i32 %low
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %2:_(i32) = G_ADD %0, %1
;     %3:_(i1) = G_ICMP %2, i32 0, intpred(eq)
;     G_BRCOND %3, %bb.1, %bb.2
;   bb.1:
;     G_RETURN i32 7
;   bb.2:
;     G_RETURN %2
