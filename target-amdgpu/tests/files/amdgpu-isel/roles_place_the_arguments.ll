; RUN: comber-llc -mcpu=gfx1100 -stop-after=amdgpu-isel %s -o -
; The signs of a mixed dot product become the modifiers of its factors.
; CHECK: V_DOT4_I32_IU8 9, {{%[0-9]+}}, 8, 
define i32 @f(i32 %a, i32 %b) {
  %result = call i32 @llvm.amdgcn.sudot4(i1 true, i32 %a, i1 false, i32 %b, i32 0, i1 false)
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
;     %5:vgpr_32 = V_DOT4_I32_IU8 9, %3, 8, %4, 8, 0, 0, 0, 0, implicit $exec
;     G_RETURN %2, %5, implicit $exec
