; RUN: comber-llc -mcpu=gfx942 -mattr=-trap-handler %s -o -
; Without a handler, a trap ends the wave.
; CHECK-NOT: s_trap
; CHECK: s_endpgm
; CHECK-NOT: s_trap
; CHECK: s_endpgm
; CHECK-NOT: s_{{trap|endpgm}}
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
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_dword v1, v0, s[2:3]
;   s_waitcnt vmcnt(0)
;   v_cmp_eq_u32_e64 s[0:1], v1, 7
;   s_and_saveexec_b64 s[4:5], s[0:1]
;   s_cbranch_execz .LBB0_0
;   s_endpgm
; .LBB0_0:
;   s_andn2_b64 exec, s[4:5], s[0:1]
;   v_mov_b32_e32 v1, 0
;   global_store_dword v0, v1, s[2:3]
;   s_endpgm
