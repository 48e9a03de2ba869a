; RUN: comber-llc -mcpu=gfx942 %s -o -
; RUN: comber-llc -mcpu=gfx1100 %s -o -
; The float environment is the mode and the trap status.
; CHECK: s_getreg_b32 {{.*}}hwreg(HW_REG_MODE, 0, 23)
; CHECK: s_getreg_b32 {{.*}}hwreg(HW_REG_TRAPSTS, 0, 5)
; CHECK: s_setreg_b32 {{.*}}hwreg(HW_REG_MODE, 0, 23)
; CHECK: s_setreg_b32 {{.*}}hwreg(HW_REG_TRAPSTS, 0, 5)
; CHECK: s_getreg_b32 {{.*}}hwreg(HW_REG_MODE, 0, 23)
; CHECK: s_getreg_b32 {{.*}}hwreg(HW_REG_TRAPSTS, 0, 5)
; CHECK: s_setreg_b32 {{.*}}hwreg(HW_REG_MODE, 0, 23)
; CHECK: s_setreg_b32 {{.*}}hwreg(HW_REG_TRAPSTS, 0, 5)
define amdgpu_kernel void @k() {
  %environment = call i64 @llvm.get.fpenv.i64()
  call void @llvm.set.fpenv.i64(i64 %environment)
  ret void
}

; OUTPUT:
; $ comber-llc -mcpu=gfx942 %s -o -
; k:
;   s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 23)
;   s_getreg_b32 s1, hwreg(HW_REG_TRAPSTS, 0, 5)
;   s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s0
;   s_setreg_b32 hwreg(HW_REG_TRAPSTS, 0, 5), s1
;   s_endpgm
; $ comber-llc -mcpu=gfx1100 %s -o -
; k:
;   s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 23)
;   s_getreg_b32 s1, hwreg(HW_REG_TRAPSTS, 0, 5)
;   s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s0
;   s_setreg_b32 hwreg(HW_REG_TRAPSTS, 0, 5), s1
;   s_endpgm
