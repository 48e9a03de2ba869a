; RUN: comber-llc -mcpu=gfx942 -mattr=+tgsplit %s -o -
; RUN: comber-llc -mcpu=gfx1100 %s -o -
; A work-group whose waves may have different first-level caches invalidates those, and no others.
; CHECK: global_load_dword {{.*}} sc0
; CHECK: buffer_inv sc0{{$}}
; CHECK: global_load_b32 {{.*}} glc
; CHECK-NOT: gl1
; CHECK: buffer_gl0_inv
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %x = load atomic i32, ptr addrspace(1) %own syncscope("workgroup") acquire, align 4
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; $ comber-llc -mcpu=gfx942 -mattr=+tgsplit %s -o -
; k:
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   v_lshlrev_b32_e32 v0, 2, v0
;   v_mov_b32_e32 v1, 0
;   s_waitcnt lgkmcnt(0)
;   global_load_dword v0, v0, s[2:3] sc0
;   s_waitcnt vmcnt(0)
;   buffer_inv sc0
;   global_store_dword v1, v0, s[2:3]
;   s_endpgm
; $ comber-llc -mcpu=gfx1100 %s -o -
; k:
;   s_load_b64 s[0:1], s[0:1], null
;   v_dual_mov_b32 v1, 0 :: v_dual_and_b32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_b32 v0, v0, s[0:1] glc
;   s_waitcnt vmcnt(0)
;   buffer_gl0_inv
;   global_store_b32 v1, v0, s[0:1]
;   s_endpgm
