; RUN: comber-llc -mcpu=gfx942 -stop-after=legalizer %s -o -
; With `afn`, a quotient is a product with the reciprocal.
; CHECK-NOT: @div.scale
; CHECK: @V_RCP_F32
; CHECK: G_FMUL
; CHECK-NOT: FIXUP
define float @f(float %a, float %b) {
  %q = fdiv afn float %a, %b
  ret float %q
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 17
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %4:_(f32) = G_BITCAST %2
;     %5:_(f32) = G_BITCAST %3
;     %6:_(f32) = G_INTRINSIC intrinsic(@V_RCP_F32_e64), %5
;     %7:_(f32) = G_FMUL %4, %6
;     %8:_(i32) = G_BITCAST %7
;     G_RETURN %8
