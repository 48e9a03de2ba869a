; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A hardware register is read two wait states after it is written. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: s_setreg_b32
; CHECK: s_nop 1
; CHECK: s_getreg_b32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    s_setreg_b32 hwreg(HW_REG_MODE), s0
    s_getreg_b32 s1, hwreg(HW_REG_MODE)", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    s_setreg_b32 hwreg(HW_REG_MODE), s0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_getreg_b32 s1, hwreg(HW_REG_MODE)", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   s_setreg_b32 hwreg(HW_REG_MODE), s0
;   s_nop 1
;   s_getreg_b32 s1, hwreg(HW_REG_MODE)
;   s_endpgm
; apart:
;   s_setreg_b32 hwreg(HW_REG_MODE), s0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_getreg_b32 s1, hwreg(HW_REG_MODE)
;   s_endpgm
