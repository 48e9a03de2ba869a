; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Adding zero changes nothing.
; CHECK-NOT: G_ADD
; CHECK: G_RETURN
define i32 @f(i32 %x) {
  %sum = add i32 %x, 0
  ret i32 %sum
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN %0
