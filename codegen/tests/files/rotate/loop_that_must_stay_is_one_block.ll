; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A loop that must not be unrolled is rotated, and its first test folds.
; CHECK-NOT: G_BRCOND
; CHECK: successors: %bb.1, %bb.2
; CHECK: G_STORE
; CHECK-NOT: G_STORE
; CHECK: G_BRCOND
; CHECK-NOT: G_BRCOND
; CHECK-NOT: bb.3
define i32 @f(i32 %n) {
entry:
  %s = alloca [4 x i32], addrspace(5)
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 4
  br i1 %more, label %body, label %done
body:
  %slot = getelementptr i32, ptr addrspace(5) %s, i32 %i
  store i32 %i, ptr addrspace(5) %slot
  %next = add i32 %i, 1
  br label %head, !llvm.loop !0
done:
  %last = getelementptr i32, ptr addrspace(5) %s, i32 3
  %r = load i32, ptr addrspace(5) %last
  ret i32 %r
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     %1:_(p5) = G_FRAME_INDEX %stack.0
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.1, %bb.2
;     %2:_(i32) = PHI i32 0, %bb.0, %3, %bb.1
;     %4:_(i32) = G_SHL %2, i32 2
;     %5:_(p5) = G_PTR_ADD %1, %4
;     G_STORE %2, %5 :: (store (s32), addrspace 5)
;     %3:_(i32) = G_ADD %2, i32 1
;     %6:_(i1) = G_ICMP %3, i32 4, intpred(ult)
;     nounroll G_BRCOND %6, %bb.1, %bb.2
;   bb.2:
;     %7:_(p5) = G_PTR_ADD %1, i32 12
;     %8:_(i32) = G_LOAD %7 :: (load (s32), addrspace 5)
;     G_RETURN %8
