; RUN: comber-llc -mcpu=gfx942 -stop-after=fuse-multiply-adds %s -o -
; A product that something else needs is not computed twice.
; CHECK-NOT: G_FMA
; CHECK: G_FADD
define float @f(float %x, float %y, ptr %p) {
  %product = fmul contract float %x, %y
  store float %product, ptr %p
  %r = fadd contract float %y, %product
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
;     %10:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 3
;     %11:_(<2 x i32>) = G_BUILD_VECTOR %9, %10
;     %12:_(p0) = G_BITCAST %11
;     %13:_(p0) = COPY %12
;     %14:_(f32) = contract G_FMUL %5, %8
;     G_STORE %14, %13 :: (store (s32))
;     %15:_(f32) = contract G_FADD %8, %14
;     %16:_(i32) = G_BITCAST %15
;     G_RETURN %16
