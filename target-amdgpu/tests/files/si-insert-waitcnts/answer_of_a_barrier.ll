; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; Whether a wave is the first at a barrier arrives in SCC later.
; CHECK: s_barrier_signal_isfirst
; CHECK: s_wait_kmcnt 0x0
; CHECK: s_cselect_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_barrier_signal_isfirst -1
    s_cselect_b32 s0, 1, 2", ""()
  ret void
}

; OUTPUT:
; k:
;   s_barrier_signal_isfirst -1
;   s_wait_kmcnt 0x0
;   s_cselect_b32 s0, 1, 2
;   s_endpgm
