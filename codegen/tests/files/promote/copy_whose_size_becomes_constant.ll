; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Inlining gives a `memcpy` its size, and its object then leaves the stack.
; CHECK-NOT: G_MEMCPY
; CHECK: G_LOAD
; CHECK-NOT: G_LOAD
; CHECK-NOT: G_MEMCPY
define internal void @copy(ptr addrspace(5) %to, ptr %from, i64 %size) {
  call void @llvm.memcpy(ptr addrspace(5) %to, ptr %from, i64 %size, i1 false)
  ret void
}

define i32 @f(ptr %p) {
  %v = alloca i32, addrspace(5)
  call void @copy(ptr addrspace(5) %v, ptr %p, i64 4)
  %r = load i32, ptr addrspace(5) %v
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_LOAD %0 :: (load (s32), align 1)
;     G_RETURN %1
