; RUN: comber-llc -mcpu=gfx942 %s -o -
; EXEC is not restored just before the wave ends.
; CHECK: global_store_dword
; CHECK-NOT: exec
; CHECK: s_endpgm
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %is_small = icmp ult i32 %item, 7
  br i1 %is_small, label %then, label %end
then:
  store i32 1, ptr addrspace(1) %own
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
;   v_mov_b32_e32 v0, 1
;   s_waitcnt lgkmcnt(0)
;   global_store_dword v1, v0, s[2:3]
;   s_endpgm
