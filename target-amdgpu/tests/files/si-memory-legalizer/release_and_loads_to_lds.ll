; RUN: comber-llc -mcpu=gfx942 -stop-after=si-memory-legalizer %s -o -
; A release within one cache waits for LDS, and for the loads direct to LDS.
; CHECK: S_WAITCNT_soft 49279
; CHECK: S_WAITCNT_lds_direct
; CHECK-NOT: ATOMIC_FENCE
define amdgpu_kernel void @k() {
  fence syncscope("workgroup") release
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     S_WAITCNT_soft 49279
;     S_WAITCNT_lds_direct
;     S_ENDPGM 0
