; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `!fpmath` allows an error in an operation.
; CHECK: ulp{{.*}}G_FDIV
define float @f(float %x) {
  %r = fdiv float 1.0, %x, !fpmath !0
  ret float %r
}
!0 = !{float 2.5}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = ulp1 ulp2.5 G_FDIV f32 0x3f800000, %0
;     G_RETURN %1
