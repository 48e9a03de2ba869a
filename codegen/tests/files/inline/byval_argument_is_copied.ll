; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; The callee changes its own copy of a `byval` argument, and the caller's stays as it was.
; CHECK-NOT: G_
; CHECK: G_RETURN i32 40
define internal { i32, i32 } @swap(ptr addrspace(5) byval(i32) %p, i32 %x) {
  %old = load i32, ptr addrspace(5) %p
  store i32 %x, ptr addrspace(5) %p
  %pair = insertvalue { i32, i32 } poison, i32 %old, 1
  ret { i32, i32 } %pair
}

define i32 @f() {
  %s = alloca i32, addrspace(5)
  store i32 20, ptr addrspace(5) %s
  %pair = call { i32, i32 } @swap(ptr addrspace(5) byval(i32) %s, i32 1)
  %old = extractvalue { i32, i32 } %pair, 1
  %kept = load i32, ptr addrspace(5) %s
  %r = add i32 %old, %kept
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 40
