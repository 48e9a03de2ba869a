; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; Where the processor adds 64 bits at once, no carry is needed.
; CHECK: V_LSHL_ADD_U64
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
;     %7:vreg_64_align2 = REG_SEQUENCE %5, %subreg.sub0, %6, %subreg.sub1
;     %8:vgpr_32 = COPY %2
;     %9:vgpr_32 = COPY %3
;     %10:vreg_64_align2 = REG_SEQUENCE %8, %subreg.sub0, %9, %subreg.sub1
;     %11:vreg_64_align2 = V_LSHL_ADD_U64_e64 %7, 0, %10, implicit $exec
;     G_RETURN %4, %11.sub0, %11.sub1, implicit $exec
