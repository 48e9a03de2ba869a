; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; There is no subtraction of doubles, so the second source of an addition is negated.
; CHECK: V_ADD_F64_e64 0, {{%[0-9]+}}, 1, 
define double @f(double %a, double %b) {
  %result = fsub double %a, %b
  ret double %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:vgpr_32 = COPY $vgpr2
;     %3:vgpr_32 = COPY $vgpr3
;     %4:sreg_64 = COPY $sgpr30_sgpr31
;     %5:vgpr_32 = COPY %0
;     %6:vgpr_32 = COPY %1
;     %7:vreg_64_align2 = REG_SEQUENCE %5, %subreg.sub0, %6, %subreg.sub1
;     %8:vgpr_32 = COPY %2
;     %9:vgpr_32 = COPY %3
;     %10:vreg_64_align2 = REG_SEQUENCE %8, %subreg.sub0, %9, %subreg.sub1
;     %11:vreg_64_align2 = V_ADD_F64_e64 0, %7, 1, %10, 0, 0, implicit $mode, implicit $exec
;     G_RETURN %4, %11.sub0, %11.sub1, implicit $exec
