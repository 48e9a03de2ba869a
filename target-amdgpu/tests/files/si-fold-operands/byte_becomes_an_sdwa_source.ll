; RUN: comber-llc -mcpu=gfx942 -stop-after=si-fold-operands %s -o -
; An addition selects a byte of its source by itself.
; CHECK-NOT: V_LSHRREV
; CHECK: V_ADD_U32_sdwa
define i32 @f(i32 %a, i32 %b) {
  %byte = lshr i32 %a, 24
  %result = add i32 %byte, %b
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:sreg_64 = COPY $sgpr30_sgpr31
;     %3:vgpr_32 = V_ADD_U32_sdwa 0, %0, 0, %1, 0, 6, 0, 3, 6, implicit $exec
;     G_RETURN %2, %3, implicit $exec
