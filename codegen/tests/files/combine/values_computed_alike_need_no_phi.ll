; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A phi of two values that are computed alike is computed once instead, even if no more may leave the sides.
; SHOW: nothing
; CHECK-NOT: PHI
; CHECK: G_ADD
; CHECK-NOT: G_ADD
; CHECK: PHI
; CHECK-NOT: {{PHI|G_ADD}}
define void @f(ptr %p, i32 %x, i32 %y, i1 %c) {
  br i1 %c, label %left, label %right
left:
  %left.1 = xor i32 %y, 1
  store volatile i32 %left.1, ptr %p
  %left.2 = xor i32 %y, 2
  store volatile i32 %left.2, ptr %p
  %left.3 = xor i32 %y, 3
  store volatile i32 %left.3, ptr %p
  %left.4 = xor i32 %y, 4
  store volatile i32 %left.4, ptr %p
  %left.bits = xor i32 %x, 5
  %left.same = add nuw i32 %left.bits, %y
  %left.own = and i32 %left.bits, 7
  br label %join
right:
  %right.1 = xor i32 %y, 1
  store volatile i32 %right.1, ptr %p
  %right.2 = xor i32 %y, 2
  store volatile i32 %right.2, ptr %p
  %right.3 = xor i32 %y, 3
  store volatile i32 %right.3, ptr %p
  %right.4 = xor i32 %y, 4
  store volatile i32 %right.4, ptr %p
  %right.bits = xor i32 %x, 5
  %right.same = add nuw i32 %right.bits, %y
  %right.own = and i32 %right.bits, 9
  br label %join
join:
  %same = phi i32 [ %left.same, %left ], [ %right.same, %right ]
  %own = phi i32 [ %left.own, %left ], [ %right.own, %right ]
  store volatile i32 %same, ptr %p
  store volatile i32 %own, ptr %p
  ret void
}
