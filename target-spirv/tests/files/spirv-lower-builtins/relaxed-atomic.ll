; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-lower-builtins %s -o -
; An atomic of OpenCL 1.2 is a relaxed generic one.
; CHECK-NOT: G_CALL
; CHECK: monotonic
declare i32 @_Z10atomic_incPU3AS1Vi(ptr addrspace(1))

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = call i32 @_Z10atomic_incPU3AS1Vi(ptr addrspace(1) %p)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_ATOMICRMW %0, i32 1, atomic(add) :: (load store syncscope("agent") monotonic (s32), addrspace 1)
;     G_RETURN
