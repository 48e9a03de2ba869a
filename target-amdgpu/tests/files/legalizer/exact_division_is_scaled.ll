; RUN: comber-llc -mcpu=gfx942 -stop-after=legalizer %s -o -
; A correctly rounded quotient is scaled, refined and fixed up.
; CHECK: @div.scale
; CHECK: @V_RCP_F32
; CHECK: @V_DIV_FMAS_F32
; CHECK: @V_DIV_FIXUP_F32
define float @f(float %a, float %b) {
  %q = fdiv float %a, %b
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
;     %6:_(f32), %7:_(i1) = G_INTRINSIC intrinsic(@div.scale), %4, %5, i1 0
;     %8:_(f32), %9:_(i1) = G_INTRINSIC intrinsic(@div.scale), %4, %5, i1 -1
;     %10:_(f32) = G_INTRINSIC intrinsic(@V_RCP_F32_e64), %6
;     %11:_(f32) = G_FNEG %6
;     %12:_(f32) = G_FMA %11, %10, f32 0x3f800000
;     %13:_(f32) = G_FMA %12, %10, %10
;     %14:_(f32) = G_FMUL %8, %13
;     %15:_(f32) = G_FNEG %6
;     %16:_(f32) = G_FMA %15, %14, %8
;     %17:_(f32) = G_FMA %16, %13, %14
;     %18:_(f32) = G_FNEG %6
;     %19:_(f32) = G_FMA %18, %17, %8
;     %20:_(f32) = G_INTRINSIC intrinsic(@V_DIV_FMAS_F32_e64), %19, %13, %17, %9
;     %21:_(f32) = G_INTRINSIC intrinsic(@V_DIV_FIXUP_F32_e64), %20, %5, %4
;     %22:_(i32) = G_BITCAST %21
;     G_RETURN %22
