; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A name may spell its type as a word.
; CHECK: G_FSQRT
define float @f(float %x) {
  %r = call float @llvm.sqrt.float(float %x)
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = G_FSQRT %0
;     G_RETURN %1
