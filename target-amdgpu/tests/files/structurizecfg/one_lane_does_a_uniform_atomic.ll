; RUN: comber-llc -mcpu=gfx1100 -stop-after=structurizecfg %s -o -
; One lane adds for all the active ones.
; SHOW: nothing
; CHECK: G_CTPOP
; CHECK: @V_MBCNT_LO
; CHECK: ATOMIC
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  ret void
}
