; RUN: comber-llc -mcpu=gfx942 %s -o -
; Code that waits for a load is skipped if no lane is active.
; CHECK: s_cbranch_execz
; CHECK: global_load_dword
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %is_small = icmp ult i32 %item, 7
  br i1 %is_small, label %then, label %end
then:
  %x = load i32, ptr addrspace(1) %own
  store i32 %x, ptr addrspace(1) %p
  br label %end
end:
  ret void
}

; OUTPUT:
; k:
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   v_lshlrev_b32_e32 v1, 2, v0
;   v_cmp_gt_u32_e32 vcc, 7, v0
;   s_and_saveexec_b64 s[4:5], vcc
;   s_cbranch_execz .LBB0_0
;   s_waitcnt lgkmcnt(0)
;   global_load_dword v1, v1, s[2:3]
;   v_mov_b32_e32 v0, 0
;   s_waitcnt vmcnt(0)
;   global_store_dword v0, v1, s[2:3]
; .LBB0_0:
;   s_endpgm
