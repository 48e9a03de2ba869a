; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; A caller may have exposed any pair, and knows nothing of the function's writes.
; CHECK: s_mov_b32 s4, 1
; CHECK: s_wait_alu depctr_sa_sdst(0)
; CHECK: s_setpc_b64
define void @f() {
  call void asm sideeffect "
    s_mov_b32 s4, 1", ""()
  ret void
}

; OUTPUT:
; f:
;   s_wait_samplecnt 0x0
;   s_wait_bvhcnt 0x0
;   s_wait_loadcnt_dscnt 0x0
;   s_wait_kmcnt 0x0
;   s_wait_expcnt 0x0
;   s_mov_b32 s4, 1
;   s_wait_alu depctr_sa_sdst(0)
;   s_setpc_b64 s[30:31]
