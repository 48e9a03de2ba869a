; RUN: comber-llc -mcpu=gfx90a %s -o -
; At system scope L2 is written back before an update, and both caches are invalidated after it.
; CHECK: buffer_wbl2
; CHECK: vmcnt(0)
; CHECK: global_atomic_add
; CHECK: vmcnt(0)
; CHECK: buffer_invl2
; CHECK: buffer_wbinvl1_vol
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %old = atomicrmw add ptr addrspace(1) %own, i32 %item seq_cst
  ret void
}
