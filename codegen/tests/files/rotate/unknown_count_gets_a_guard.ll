; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A loop that may not run at all is tested before it and at its bottom.
; CHECK: G_ICMP
; CHECK: G_BRCOND
; CHECK: G_STORE
; CHECK: G_ICMP
; CHECK: G_BRCOND
define i32 @f(i32 %n) {
entry:
  %s = alloca [4 x i32], addrspace(5)
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %slot = getelementptr i32, ptr addrspace(5) %s, i32 %i
  store i32 %i, ptr addrspace(5) %slot
  %next = add i32 %i, 1
  br label %head
done:
  %last = getelementptr i32, ptr addrspace(5) %s, i32 3
  %r = load i32, ptr addrspace(5) %last
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     %1:_(p5) = G_FRAME_INDEX %stack.0
;     %2:_(i1) = G_ICMP %0, i32 0, intpred(ugt)
;     G_BRCOND %2, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.1, %bb.2
;     %3:_(i32) = PHI i32 0, %bb.0, %4, %bb.1
;     %5:_(i32) = G_SHL %3, i32 2
;     %6:_(p5) = G_PTR_ADD %1, %5
;     G_STORE %3, %6 :: (store (s32), addrspace 5)
;     %4:_(i32) = G_ADD %3, i32 1
;     %7:_(i1) = G_ICMP %4, %0, intpred(ult)
;     G_BRCOND %7, %bb.1, %bb.2
;   bb.2:
;     %8:_(p5) = G_PTR_ADD %1, i32 12
;     %9:_(i32) = G_LOAD %8 :: (load (s32), addrspace 5)
;     G_RETURN %9
