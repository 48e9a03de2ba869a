; RUN: comber-llc -mcpu=gfx942 %s -o -
; RUN: comber-llc -mcpu=gfx1100 -mattr=+cumode %s -o -
; A work-group whose waves share a first-level cache acquires without an invalidate.
; SHOW: nothing
; CHECK-NOT: {{_inv|glc}}
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %x = load atomic i32, ptr addrspace(1) %own syncscope("workgroup") acquire, align 4
  store i32 %x, ptr addrspace(1) %p
  ret void
}
