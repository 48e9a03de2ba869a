; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A branch over more than 128 KiB hops along an island, which the code around it jumps over.
; SHOW: nothing
; CHECK: s_cbranch
; CHECK: global_store
; CHECK: s_branch {{.*\n.*:\s*}}s_branch
; CHECK: global_store
; CHECK: s_endpgm
define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %is_stored) {
  br i1 %is_stored, label %store, label %end
store:
  store volatile [4000 x i32] zeroinitializer, ptr addrspace(1) %p
  store volatile [4000 x i32] zeroinitializer, ptr addrspace(1) %p
  store volatile [4000 x i32] zeroinitializer, ptr addrspace(1) %p
  store volatile [4000 x i32] zeroinitializer, ptr addrspace(1) %p
  br label %end
end:
  ret void
}
