; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A loop that tests its counter after the step runs three times here.
; CHECK: G_STORE i32 0
; CHECK: G_STORE i32 2
; CHECK: G_STORE i32 4
; CHECK-NOT: G_STORE
; CHECK-NOT: G_BR
define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 2
  %more = icmp ult i32 %next, 6
  br i1 %more, label %loop, label %done
done:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE i32 0, %0 :: (volatile store (s32))
;     G_STORE i32 2, %0 :: (volatile store (s32))
;     G_STORE i32 4, %0 :: (volatile store (s32))
;     G_RETURN
