; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; A byte lies in a word whose other bits are unspecified, so a comparison extends it first.
; CHECK: G_SEXT_INREG
; CHECK: G_SEXT_INREG
; CHECK: G_ICMP
define i1 @f(i8 %x, i8 %y) {
  %r = icmp slt i8 %x, %y
  ret i1 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i32) = G_SEXT_INREG %0, 8
;     %3:_(i32) = G_SEXT_INREG %1, 8
;     %4:_(i1) = G_ICMP %2, %3, intpred(slt)
;     %5:_(i32) = G_ZEXT %4
;     G_RETURN %5
