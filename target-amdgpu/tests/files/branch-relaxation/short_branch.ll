; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A branch that reaches its target stays as it is.
; SHOW: nothing
; CHECK: s_cbranch
; CHECK-NOT: s_branch
define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %is_stored) {
  br i1 %is_stored, label %store, label %end
store:
  store volatile [2000 x i32] zeroinitializer, ptr addrspace(1) %p
  br label %end
end:
  ret void
}
