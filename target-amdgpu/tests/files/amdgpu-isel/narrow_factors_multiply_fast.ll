; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; Factors that fit 24 bits take the fast multiplication.
; CHECK: V_MUL_U32_U24
define i32 @f(i32 %a, i32 %b) {
  %x = lshr i32 %a, 8
  %y = lshr i32 %b, 8
  %result = mul i32 %x, %y
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:sreg_64 = COPY $sgpr30_sgpr31
;     %3:vgpr_32 = COPY %0
;     %4:vgpr_32 = COPY %1
;     %5:vgpr_32 = V_LSHRREV_B32_e64 8, %3, implicit $exec
;     %6:vgpr_32 = V_LSHRREV_B32_e64 8, %4, implicit $exec
;     %7:vgpr_32 = V_MUL_U32_U24_e64 %5, %6, 0, implicit $exec
;     G_RETURN %2, %7, implicit $exec
