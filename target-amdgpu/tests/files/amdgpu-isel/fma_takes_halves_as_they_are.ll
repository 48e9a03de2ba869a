; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; A multiply-add widens its halves by itself.
; CHECK-NOT: V_CVT
; CHECK: V_FMA_MIX_F32
define float @f(half %a, float %b) {
  %x = fpext half %a to float
  %result = call float @llvm.fma.f32(float %x, float %b, float %b)
  ret float %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:sreg_64 = COPY $sgpr30_sgpr31
;     %3:vgpr_32 = COPY %0
;     %4:vgpr_32 = COPY %1
;     %5:vgpr_32 = V_FMA_MIX_F32 8, %3, 0, %4, 0, %4, 0, 0, 0, implicit $mode, implicit $exec
;     G_RETURN %2, %5, implicit $exec
