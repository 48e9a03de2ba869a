; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Once its loop is unrolled, an array has only constant indices.
; CHECK-NOT: G_
; CHECK: G_RETURN i32 3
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
  br label %head
done:
  %last = getelementptr i32, ptr addrspace(5) %s, i32 3
  %r = load i32, ptr addrspace(5) %last
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 3
