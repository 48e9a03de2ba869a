; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The bits of a `double` must convert exactly to the type that they are given for.
; CHECK: :5:14: error: `0x3FB999999999999A` is not a valid `f32`
define void @f() {
  fneg float 0x3FB999999999999A
  ret void
}

; OUTPUT:
; inexact_float.ll:5:14: error: `0x3FB999999999999A` is not a valid `f32`
