; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; On RDNA4 the wave's state shows a new priority one instruction later.
; CHECK: s_setprio
; CHECK: s_nop 0
; CHECK: s_getreg_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_setprio 1
    s_getreg_b32 s0, hwreg(4)", ""()
  ret void
}

; OUTPUT:
; k:
;   s_setprio 1
;   s_nop 0
;   s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATE_PRIV)
;   s_endpgm
