; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; The first lane of a scalar is that scalar.
; CHECK-NOT: V_READFIRSTLANE
define i32 @f(i32 inreg %a) {
  %result = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %a)
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:sreg_32 = COPY $sgpr0
;     %1:sreg_64 = COPY $sgpr30_sgpr31
;     %2:sreg_32 = COPY %0
;     %3:sreg_32 = COPY %2
;     %4:vgpr_32 = COPY %3
;     G_RETURN %1, %4, implicit $exec
