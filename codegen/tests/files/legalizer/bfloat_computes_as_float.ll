; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; A `bfloat` is shifted up into an `f32`, and the result is rounded back.
; CHECK: G_SHL
; CHECK: G_FMUL
; CHECK: i32 32767
; CHECK: G_LSHR
define bfloat @f(bfloat %x) {
  %r = fmul nnan bfloat %x, %x
  ret bfloat %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_SHL %0, i32 16
;     %2:_(f32) = G_BITCAST %1
;     %3:_(f32) = nnan G_FMUL %2, %2
;     %4:_(i32) = G_BITCAST %3
;     %5:_(i32) = G_LSHR %4, i32 16
;     %6:_(i32) = G_AND %5, i32 1
;     %7:_(i32) = G_ADD %4, %6
;     %8:_(i32) = G_ADD %7, i32 32767
;     %9:_(i32) = G_LSHR %8, i32 16
;     G_RETURN %9
