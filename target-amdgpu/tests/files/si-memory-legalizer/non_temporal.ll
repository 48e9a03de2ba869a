; RUN: comber-llc -mcpu=gfx942 %s -o -
; RUN: comber-llc -mcpu=gfx1100 %s -o -
; A non-temporal access gets the policy bits for streaming.
; CHECK: global_load_dword {{.*}} nt
; CHECK: global_store_dword {{.*}} nt
; CHECK: global_load_b32 {{.*}}] slc dlc
; CHECK: global_store_b32 {{.*}} glc slc dlc
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %x = load i32, ptr addrspace(1) %own, !nontemporal !{i32 1}
  store i32 %x, ptr addrspace(1) %p, !nontemporal !{i32 1}
  ret void
}

; OUTPUT:
; $ comber-llc -mcpu=gfx942 %s -o -
; k:
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   v_lshlrev_b32_e32 v0, 2, v0
;   v_mov_b32_e32 v1, 0
;   s_waitcnt lgkmcnt(0)
;   global_load_dword v0, v0, s[2:3] nt
;   s_waitcnt vmcnt(0)
;   global_store_dword v1, v0, s[2:3] nt
;   s_endpgm
; $ comber-llc -mcpu=gfx1100 %s -o -
; k:
;   s_load_b64 s[0:1], s[0:1], null
;   v_dual_mov_b32 v1, 0 :: v_dual_and_b32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_b32 v0, v0, s[0:1] slc dlc
;   s_waitcnt vmcnt(0)
;   global_store_b32 v1, v0, s[0:1] glc slc dlc
;   s_endpgm
