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

; OUTPUT:
; k:
;   s_load_b64 s[0:1], s[0:1], 0x0
;   v_dual_mov_b32 v1, 0 :: v_dual_and_b32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_wait_kmcnt 0x0
;   global_load_b32 v0, v0, s[0:1] th:TH_LOAD_LU
;   s_wait_loadcnt 0x0
;   global_store_b32 v1, v0, s[0:1] th:TH_STORE_NT scope:SCOPE_SYS
;   s_wait_storecnt 0x0
;   s_endpgm
