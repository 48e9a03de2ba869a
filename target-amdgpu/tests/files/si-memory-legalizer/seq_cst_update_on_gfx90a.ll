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

; OUTPUT:
; k:
;   s_load_dwordx2 s[6:7], s[4:5], 0x0
;   v_lshlrev_b32_e32 v1, 2, v0
;   buffer_wbl2
;   s_waitcnt vmcnt(0) lgkmcnt(0)
;   global_atomic_add v1, v0, s[6:7]
;   s_waitcnt vmcnt(0)
;   buffer_invl2
;   buffer_wbinvl1_vol
;   s_endpgm
