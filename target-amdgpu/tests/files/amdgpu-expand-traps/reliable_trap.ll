; RUN: comber-llc -mcpu=gfx1150 %s -o -
; RUN: comber-llc -mcpu=gfx942 %s -o -
; Without the erratum, a trap needs nothing after it.
; SHOW: nothing
; CHECK: s_trap 2
; CHECK-NOT: s_sethalt
; CHECK: s_trap 2
; CHECK-NOT: s_sethalt
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %x = load i32, ptr addrspace(1) %own
  %is_bad = icmp eq i32 %x, 7
  br i1 %is_bad, label %trap, label %good
trap:
  call void @llvm.trap()
  unreachable
good:
  store i32 0, ptr addrspace(1) %own
  ret void
}
