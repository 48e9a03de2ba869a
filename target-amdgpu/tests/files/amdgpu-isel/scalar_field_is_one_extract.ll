; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; A shift and a mask of a scalar are one extraction, whose operand has the width above the offset.
; CHECK: S_BFE_U32 {{.*}} 327684
define i32 @f(i32 inreg %a) {
  %shifted = lshr i32 %a, 4
  %result = and i32 %shifted, 31
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:sreg_32 = COPY $sgpr0
;     %1:sreg_64 = COPY $sgpr30_sgpr31
;     %2:sreg_32 = COPY %0
;     %3:sreg_32 = S_BFE_U32 %2, 327684, implicit-def $scc
;     %4:vgpr_32 = COPY %3
;     G_RETURN %1, %4, implicit $exec
