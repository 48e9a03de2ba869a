; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A phi needs a value for each predecessor.
; CHECK: :9:3: error: the `phi` lacks a value
define void @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  phi i32 [ 1, %a ]
  ret void
}

; OUTPUT:
; phi_lacks_a_predecessor.ll:9:3: error: the `phi` lacks a value for a predecessor
