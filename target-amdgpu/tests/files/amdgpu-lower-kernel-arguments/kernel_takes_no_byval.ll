; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The host has no stack that it could copy an argument to.
; CHECK: a `byval` argument of a kernel
define amdgpu_kernel void @k(ptr addrspace(5) byval(i32) %copy) {
  store volatile i32 0, ptr addrspace(5) %copy
  ret void
}

; OUTPUT:
; kernel_takes_no_byval.ll:4:27: error: a `byval` argument of a kernel is not supported
