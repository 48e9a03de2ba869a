; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A value that only feeds itself round a loop goes.
; CHECK-NOT: PHI
; CHECK-NOT: G_MUL
; CHECK: G_BRCOND
define void @f(ptr %p, i32 %x) {
entry:
  br label %loop
loop:
  %power = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = mul i32 %power, %x
  %more = load volatile i1, ptr %p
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
;     %2:_(i1) = G_LOAD %0 :: (volatile load (s8))
;     G_BRCOND %2, %bb.1, %bb.2
;   bb.2:
;     G_RETURN
