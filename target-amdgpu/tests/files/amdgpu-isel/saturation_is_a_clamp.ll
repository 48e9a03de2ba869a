; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; A saturating sum is an addition with its clamp set.
; CHECK: V_ADD_U32_e64 {{%[0-9]+, %[0-9]+}}, 1
define i32 @f(i32 %a, i32 %b) {
  %result = call i32 @llvm.uadd.sat.i32(i32 %a, i32 %b)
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
;     %5:vgpr_32 = V_ADD_U32_e64 %3, %4, 1, implicit $exec
;     G_RETURN %2, %5, implicit $exec
