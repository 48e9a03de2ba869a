; RUN: comber-llc -mcpu=gfx1201 %s -o -
; On RDNA4 a hint and a scope are apart, so an access can be both volatile and non-temporal.
; CHECK: th:TH_LOAD_LU
; CHECK: th:TH_STORE_NT scope:SCOPE_SYS
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %word = load i32, ptr addrspace(1) %own, !amdgpu.last.use !0
  store volatile i32 %word, ptr addrspace(1) %p, !nontemporal !1
  ret void
}

!0 = !{}
!1 = !{i32 1}
