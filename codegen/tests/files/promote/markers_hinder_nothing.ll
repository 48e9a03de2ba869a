; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An object with lifetime markers is promoted, and its conditional becomes a select.
; CHECK-NOT: G_LIFETIME
; CHECK-NOT: G_BRCOND
; CHECK: G_SELECT
; CHECK-NOT: G_LIFETIME
define i32 @f(i1 %c, i32 %x) {
entry:
  %v = alloca i32, addrspace(5)
  br i1 %c, label %then, label %join
then:
  call void @llvm.lifetime.start(ptr addrspace(5) %v)
  store i32 %x, ptr addrspace(5) %v
  %y = load i32, ptr addrspace(5) %v
  call void @llvm.lifetime.end(ptr addrspace(5) %v)
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %y, %then ]
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_SELECT %0, %1, i32 0
;     G_RETURN %2
