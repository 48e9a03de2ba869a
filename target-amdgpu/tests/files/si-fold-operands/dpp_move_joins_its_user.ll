; RUN: comber-llc -mcpu=gfx942 -stop-after=si-fold-operands %s -o -
; An addition reads the neighbouring lane by itself.
; CHECK-NOT: V_MOV_B32_dpp
; CHECK: V_ADD_U32_dpp
define i32 @f(i32 %a, i32 %b) {
  %next = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 177, i32 15, i32 15, i1 true)
  %result = add i32 %next, %b
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:sreg_64 = COPY $sgpr30_sgpr31
;     %3:vgpr_32 = IMPLICIT_DEF
;     %4:vgpr_32 = IMPLICIT_DEF
;     %5:vgpr_32 = V_ADD_U32_dpp %4, %0, %1, 177, 15, 15, 1, implicit $exec
;     G_RETURN %2, %5, implicit $exec
