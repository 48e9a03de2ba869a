; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An integer that is wider than a constant can be moved, but not computed with.
; CHECK: :5:3: error: arithmetic on `i256` is over the limit of 128 bits
define void @f() {
  add i256 1, 2
  ret void
}

; OUTPUT:
; wide_arithmetic.ll:5:3: error: arithmetic on `i256` is over the limit of 128 bits
