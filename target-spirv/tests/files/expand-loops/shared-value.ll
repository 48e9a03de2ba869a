; RUN: comber-llc -mtriple=spirv64 -stop-after=expand-loops %s -o -
; The first work-item gives work-group memory its value, and the others wait.
; SHOW: nothing
; CHECK: LoadBuiltIn
; CHECK: OpControlBarrier
; CHECK: G_LOAD
; CHECK: G_STORE i32 7
@v = internal addrspace(3) global i32 7

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = load i32, ptr addrspace(3) @v
  store i32 %r, ptr addrspace(1) %p
  ret void
}
