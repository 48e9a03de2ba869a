; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A hundred copies would be too many.
; CHECK: PHI
; CHECK: G_STORE
; CHECK-NOT: G_STORE
; CHECK: G_BRCOND
define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 2
  %more = icmp ult i32 %next, 200
  br i1 %more, label %loop, label %done
done:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.1, %bb.2
;     %1:_(i32) = PHI i32 0, %bb.0, %2, %bb.1
;     G_STORE %1, %0 :: (volatile store (s32))
;     %2:_(i32) = G_ADD %1, i32 2
;     %3:_(i1) = G_ICMP %2, i32 200, intpred(ult)
;     G_BRCOND %3, %bb.1, %bb.2
;   bb.2:
;     G_RETURN
