; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An operand must have the type that its instruction states.
; CHECK: :5:11: error: type mismatch: expected `i64`, found `i32`
define void @f(i32 %x) {
  add i64 %x, 1
  ret void
}

; OUTPUT:
; operand_of_another_type.ll:5:11: error: type mismatch: expected `i64`, found `i32`
