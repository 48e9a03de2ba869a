; RUN: comber-llc -mcpu=gfx1100 -stop-after=si-memory-legalizer %s -o -
; A sequentially consistent update waits for loads and stores before it, and for itself before both caches are
; invalidated.
; CHECK: S_WAITCNT_soft 7
; CHECK: S_WAITCNT_VSCNT_soft
; CHECK: GLOBAL_ATOMIC_ADD{{.*}}, 0, implicit
; CHECK-NOT: S_WAITCNT_soft
; CHECK: S_WAITCNT_VSCNT_soft
; CHECK: BUFFER_GL1_INV
; CHECK: BUFFER_GL0_INV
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
;     $sgpr0_sgpr1 = S_LOAD_DWORDX2_IMM $sgpr0_sgpr1, 0, 0 :: (dereferenceable invariant load (s64), align 16, addrspace 4)
;     $vgpr0 = V_AND_B32_e32 1023, $vgpr0, implicit $exec
;     $vgpr1 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
;     S_WAITCNT_soft 7
;     S_WAITCNT_VSCNT_soft $sgpr_null, 0
;     GLOBAL_ATOMIC_ADD_SADDR $vgpr1, $vgpr0, $sgpr0_sgpr1, 0, 0, implicit $exec :: (load store seq_cst (s32), addrspace 1)
;     S_WAITCNT_VSCNT_soft $sgpr_null, 0
;     BUFFER_GL1_INV implicit $exec
;     BUFFER_GL0_INV implicit $exec
;     S_ENDPGM 0
