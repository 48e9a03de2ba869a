; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A `memset` sets each member of its object.
; CHECK-NOT: G_MEMSET
; CHECK: G_RETURN i32 16843009
define i32 @f() {
  %v = alloca [4 x i32], addrspace(5)
  call void @llvm.memset(ptr addrspace(5) %v, i8 1, i32 16, i1 false)
  %third = getelementptr i32, ptr addrspace(5) %v, i32 2
  %r = load i32, ptr addrspace(5) %third
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 16843009
