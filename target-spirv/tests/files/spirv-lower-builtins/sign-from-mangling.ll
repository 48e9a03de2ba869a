; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-lower-builtins %s -o -
; Only the mangled name tells a signed builtin from an unsigned one.
; CHECK: OpenCL.s_max
; CHECK: OpenCL.u_max
declare i32 @_Z3maxii(i32, i32)
declare i32 @_Z3maxjj(i32, i32)

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %s = call i32 @_Z3maxii(i32 %x, i32 1)
  %r = call i32 @_Z3maxjj(i32 %s, i32 2)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_INTRINSIC intrinsic(@OpenCL.s_max), %1, i32 1
;     %3:_(i32) = G_INTRINSIC intrinsic(@OpenCL.u_max), %2, i32 2
;     G_STORE %3, %0 :: (store (s32), addrspace 1)
;     G_RETURN
