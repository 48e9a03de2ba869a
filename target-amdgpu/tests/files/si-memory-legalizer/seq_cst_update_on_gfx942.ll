; RUN: comber-llc -mcpu=gfx942 -stop-after=si-memory-legalizer %s -o -
; A sequentially consistent update writes back and waits before it, and waits and invalidates after it.
; CHECK: BUFFER_WBL2 17
; CHECK: S_WAITCNT_soft 112
; CHECK: GLOBAL_ATOMIC_ADD{{.*}}, 16, implicit
; CHECK: S_WAITCNT_soft 3952
; CHECK: BUFFER_INV 17
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %old = atomicrmw add ptr addrspace(1) %own, i32 %item seq_cst
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     liveins: $sgpr0, $sgpr1, $vgpr0
;     early-clobber $sgpr2_sgpr3 = S_LOAD_DWORDX2_IMM_ec $sgpr0_sgpr1, 0, 0 :: (dereferenceable invariant load (s64), align 16, addrspace 4)
;     $vgpr1 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
;     BUFFER_WBL2 17, implicit $exec
;     S_WAITCNT_soft 112
;     GLOBAL_ATOMIC_ADD_SADDR $vgpr1, $vgpr0, $sgpr2_sgpr3, 0, 16, implicit $exec :: (load store seq_cst (s32), addrspace 1)
;     S_WAITCNT_soft 3952
;     BUFFER_INV 17, implicit $exec
;     S_ENDPGM 0
