; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; This processor has no exclusive or of three.
; CHECK-NOT: XOR3
; CHECK: V_XOR_B32
; CHECK: V_XOR_B32
define i32 @f(i32 %a, i32 %b, i32 %c) {
  %both = xor i32 %a, %b
  %result = xor i32 %both, %c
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
;     %7:vgpr_32 = V_XOR_B32_e64 %4, %5, implicit $exec
;     %8:vgpr_32 = V_XOR_B32_e64 %7, %6, implicit $exec
;     G_RETURN %3, %8, implicit $exec
