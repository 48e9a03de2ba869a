; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A three-way comparison is the difference of two comparisons.
; CHECK: intpred(sgt)
; CHECK: intpred(slt)
; CHECK: G_SUB
define i8 @f(i32 %x, i32 %y) {
  %r = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  ret i8 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i1) = G_ICMP %0, %1, intpred(sgt)
;     %3:_(i8) = G_ZEXT %2
;     %4:_(i1) = G_ICMP %0, %1, intpred(slt)
;     %5:_(i8) = G_ZEXT %4
;     %6:_(i8) = G_SUB %3, %5
;     G_RETURN %6
