; RUN: comber-llc -mcpu=gfx1201 %s -o -
; The write-back counts as a store, and the update names its scope.
; CHECK: global_wb scope:SCOPE_SYS
; CHECK: s_wait_storecnt 0x0
; CHECK: global_atomic_add_u32 {{.*}}scope:SCOPE_SYS
; CHECK: s_wait_storecnt 0x0
; CHECK: global_inv scope:SCOPE_SYS
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %old = atomicrmw add ptr addrspace(1) %own, i32 %item seq_cst
  ret void
}

; OUTPUT:
; k:
;   s_load_b64 s[0:1], s[0:1], 0x0
;   v_and_b32_e32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v1, 2, v0
;   global_wb scope:SCOPE_SYS
;   s_wait_kmcnt 0x0
;   s_wait_storecnt 0x0
;   global_atomic_add_u32 v1, v0, s[0:1] scope:SCOPE_SYS
;   s_wait_storecnt 0x0
;   global_inv scope:SCOPE_SYS
;   s_endpgm
