; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; An addition absorbs a shift that nothing else uses.
; CHECK-NOT: V_LSHLREV
; CHECK: V_LSHL_ADD_U32
define i32 @f(i32 %a, i32 %b) {
  %scaled = shl i32 %a, 2
  %result = add i32 %scaled, %b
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
;     %5:vgpr_32 = V_LSHL_ADD_U32_e64 %3, 2, %4, implicit $exec
;     G_RETURN %2, %5, implicit $exec
