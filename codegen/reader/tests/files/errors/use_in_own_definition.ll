; RUN: not comber-llc -mcpu=gfx942 %s -o -
; Only a phi may use its own result.
; CHECK: :5:3: error: an operand's definition does not dominate this use
define void @f() {
  %y = add i32 %y, 1
  ret void
}

; OUTPUT:
; use_in_own_definition.ll:5:3: error: an operand's definition does not dominate this use
