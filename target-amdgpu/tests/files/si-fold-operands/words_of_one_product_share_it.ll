; RUN: comber-llc -mcpu=gfx942 -stop-after=si-fold-operands %s -o -
; The low and the high word of a product come from one instruction.
; CHECK: V_MAD_U64_U32
; CHECK-NOT: V_MUL_
define i32 @f(i32 %a, i32 %b) {
  %low = mul i32 %a, %b
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %whole = mul i64 %x, %y
  %upper = lshr i64 %whole, 32
  %high = trunc i64 %upper to i32
  %result = xor i32 %low, %high
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:sreg_64 = COPY $sgpr30_sgpr31
;     %3:vreg_64_align2, %4:sreg_64 = V_MAD_U64_U32_e64 %0, %1, 0, 0, implicit $exec
;     %5:vgpr_32 = V_XOR_B32_e64 %3.sub0, %3.sub1, implicit $exec
;     G_RETURN %2, %5, implicit $exec
