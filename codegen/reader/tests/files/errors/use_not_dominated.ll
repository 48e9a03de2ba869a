; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A definition must be on every path to its use.
; CHECK: :10:3: error: an operand's definition does not dominate this use
define void @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %y = add i32 1, 1
  br label %b
b:
  add i32 %y, 1
  ret void
}

; OUTPUT:
; use_not_dominated.ll:10:3: error: an operand's definition does not dominate this use
