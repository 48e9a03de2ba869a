; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A float sum begins with its starting value.
; CHECK: G_FADD %0, %2
define float @f(float %start, <2 x float> %v) {
  %r = call float @llvm.vector.reduce.fadd.v2f32(float %start, <2 x float> %v)
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(f32) = G_EXTRACT_VECTOR_ELT %1, i32 0
;     %3:_(f32) = G_FADD %0, %2
;     %4:_(f32) = G_EXTRACT_VECTOR_ELT %1, i32 1
;     %5:_(f32) = G_FADD %3, %4
;     G_RETURN %5
