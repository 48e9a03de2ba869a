; RUN: comber-llc -mtriple=spirv64 -stop-after=legalizer %s -o -
; A vector of five becomes five scalars.
; SHOW: nothing
; CHECK-NOT: <5 x
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK-NOT: <5 x
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = load <5 x i32>, ptr addrspace(1) %p
  %r = mul <5 x i32> %a, %a
  store <5 x i32> %r, ptr addrspace(1) %p
  ret void
}
