; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; The row of a shift says that its vector form reverses the operands.
; CHECK: V_LSHLREV_B32_e64 3,
define i32 @f(i32 %a) {
  %result = shl i32 %a, 3
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:sreg_64 = COPY $sgpr30_sgpr31
;     %2:vgpr_32 = COPY %0
;     %3:vgpr_32 = V_LSHLREV_B32_e64 3, %2, implicit $exec
;     G_RETURN %1, %3, implicit $exec
