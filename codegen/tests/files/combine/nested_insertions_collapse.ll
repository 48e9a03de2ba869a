; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An inner array is put into its struct once, when it is full.
; CHECK: G_INSERT_VALUE
; CHECK: G_INSERT_VALUE
; CHECK: G_INSERT_VALUE
; CHECK-NOT: G_INSERT_VALUE
define { [2 x i32] } @f(i32 %x, i32 %y) {
  %half = insertvalue { [2 x i32] } poison, i32 %x, 0, 0
  %r = insertvalue { [2 x i32] } %half, i32 %y, 0, 1
  ret { [2 x i32] } %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_([2 x i32]) = G_INSERT_VALUE [2 x i32] undef, %0, 0
;     %3:_([2 x i32]) = G_INSERT_VALUE %2, %1, 1
;     %4:_({[2 x i32]}) = G_INSERT_VALUE {[2 x i32]} undef, %3, 0
;     G_RETURN %4
