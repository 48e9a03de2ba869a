; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An extension must widen.
; CHECK: :5:3: error: invalid cast from `i32` to `i8`
define void @f(i32 %x) {
  zext i32 %x to i8
  ret void
}

; OUTPUT:
; narrowing_extension.ll:5:3: error: invalid cast from `i32` to `i8`
