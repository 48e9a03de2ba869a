; RUN: comber-llc -mcpu=gfx1100 %s -o -
; Where a trap may do nothing, the wave then tells the host itself, and halts.
; CHECK: s_trap 2
; CHECK: MSG_RTN_GET_DOORBELL
; CHECK: s_sendmsg sendmsg(MSG_INTERRUPT)
; CHECK: s_sethalt 5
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

; OUTPUT:
; k:
;   s_load_b64 s[0:1], s[0:1], null
;   v_and_b32_e32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_b32 v1, v0, s[0:1]
;   s_waitcnt vmcnt(0)
;   v_cmp_eq_u32_e64 s2, v1, 7
;   s_and_saveexec_b32 s3, s2
;   s_cbranch_execz .LBB0_0
;   s_trap 2
;   s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)
;   s_waitcnt lgkmcnt(0)
;   s_and_b32 s0, s0, 0x3ff
;   s_delay_alu instid0(SALU_CYCLE_1)
;   s_or_b32 m0, s0, 0x400
;   s_sendmsg sendmsg(MSG_INTERRUPT)
;   s_branch .LBB0_1
; .LBB0_0:
;   s_and_not1_b32 exec_lo, s3, s2
;   v_mov_b32_e32 v1, 0
;   global_store_b32 v0, v1, s[0:1]
;   s_endpgm
; .LBB0_1:
;   s_sethalt 5
;   s_branch .LBB0_1
