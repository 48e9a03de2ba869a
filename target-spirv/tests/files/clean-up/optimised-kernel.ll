; RUN: comber-llc -mtriple=spirv64 -stop-after=clean-up %s -o -
; Any other kernel is left to its driver.
; CHECK: G_ADD
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = add i32 %x, 0
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_ADD %1, i32 0
;     G_STORE %2, %0 :: (store (s32), addrspace 1)
;     G_RETURN
