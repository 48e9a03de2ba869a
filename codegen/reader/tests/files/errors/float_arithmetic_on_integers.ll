; RUN: not comber-llc -mcpu=gfx942 %s -o -
; `fadd` does not take integers.
; CHECK: :5:3: error: float arithmetic needs float operands
define void @f(i32 %x) {
  fadd i32 %x, %x
  ret void
}

; OUTPUT:
; float_arithmetic_on_integers.ll:5:3: error: float arithmetic needs float operands
