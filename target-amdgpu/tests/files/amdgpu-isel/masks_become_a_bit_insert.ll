; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; Two values under opposite masks are one instruction.
; CHECK: V_BFI_B32
define i32 @f(i32 %a, i32 %b, i32 %mask) {
  %not = xor i32 %mask, -1
  %x = and i32 %a, %mask
  %y = and i32 %b, %not
  %result = xor i32 %x, %y
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:vgpr_32 = COPY $vgpr2
;     %3:sreg_64 = COPY $sgpr30_sgpr31
;     %4:vgpr_32 = COPY %0
;     %5:vgpr_32 = COPY %1
;     %6:vgpr_32 = COPY %2
;     %7:vgpr_32 = V_BFI_B32_e64 %6, %4, %5, implicit $exec
;     G_RETURN %3, %7, implicit $exec
