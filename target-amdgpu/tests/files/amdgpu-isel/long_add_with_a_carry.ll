; RUN: comber-llc -mcpu=gfx1100 -stop-after=amdgpu-isel %s -o -
; Without that pattern, the low words pass a carry to the high ones.
; CHECK: V_ADD_CO_U32
; CHECK: V_ADDC_U32
define i64 @f(i64 %a, i64 %b) {
  %result = add i64 %a, %b
  ret i64 %result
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
;     %7:vgpr_32 = COPY %2
;     %8:vgpr_32 = COPY %3
;     %9:vgpr_32, %10:sreg_32 = V_ADD_CO_U32_e64 %5, %7, 0, implicit $exec
;     %11:vgpr_32, %12:sreg_32 = V_ADDC_U32_e64 %6, %8, %10, 0, implicit $exec
;     %13:vreg_64 = REG_SEQUENCE %9, %subreg.sub0, %11, %subreg.sub1
;     G_RETURN %4, %13.sub0, %13.sub1, implicit $exec
