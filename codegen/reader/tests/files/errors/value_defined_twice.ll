; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A name has one definition.
; CHECK: :5:3: error: `%x` is defined twice
define void @f(i32 %x) {
  %x = add i32 1, 1
  ret void
}

; OUTPUT:
; value_defined_twice.ll:5:3: error: `%x` is defined twice
