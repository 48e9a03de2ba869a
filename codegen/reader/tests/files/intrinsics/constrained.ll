; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A constrained operation is the ordinary one between fences.
; CHECK: G_INTRINSIC
; CHECK: G_FADD
; CHECK: G_INTRINSIC
define float @f(float %x) {
  %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = G_INTRINSIC intrinsic(@arithmetic.fence), %0
;     %2:_(f32) = G_INTRINSIC intrinsic(@arithmetic.fence), %0
;     %3:_(f32) = G_FADD %1, %2
;     %4:_(f32) = G_INTRINSIC intrinsic(@arithmetic.fence), %3
;     G_RETURN %4
