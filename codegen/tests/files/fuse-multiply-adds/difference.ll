; RUN: comber-llc -mcpu=gfx942 -stop-after=fuse-multiply-adds %s -o -
; A product that is subtracted is fused with one factor negated.
; CHECK: G_FNEG
; CHECK: G_FMA
define float @f(float %x, float %y, float %z) {
  %product = fmul contract float %x, %y
  %r = fsub contract float %z, %product
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 17
;     %2:_(p5) = G_INTTOPTR %1
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %4:_(f32) = G_BITCAST %3
;     %5:_(f32) = COPY %4
;     %6:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %7:_(f32) = G_BITCAST %6
;     %8:_(f32) = COPY %7
;     %9:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %10:_(f32) = G_BITCAST %9
;     %11:_(f32) = COPY %10
;     %12:_(f32) = contract G_FMUL %5, %8
;     %13:_(f32) = G_FNEG %5
;     %14:_(f32) = contract G_FMA %13, %8, %11
;     %15:_(i32) = G_BITCAST %14
;     G_RETURN %15
