; RUN: comber-llc -mtriple=spirv64 -stop-after=clean-up %s -o -
; A kernel that keeps scalars on the stack is optimised.
; CHECK-NOT: G_FRAME_INDEX
; CHECK: G_STORE
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE %1, %0 :: (store (s32), addrspace 1)
;     G_RETURN
