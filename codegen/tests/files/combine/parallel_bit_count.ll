; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; The parallel sum of bits is one operation.
; CHECK-NOT: G_MUL
; CHECK: G_CTPOP %0
define i32 @f(i32 %x) {
  %half = lshr i32 %x, 1
  %odd = and i32 %half, 1431655765
  %pairs = sub i32 %x, %odd
  %low = and i32 %pairs, 858993459
  %quarter = lshr i32 %pairs, 2
  %high = and i32 %quarter, 858993459
  %nibbles = add i32 %high, %low
  %upper = lshr i32 %nibbles, 4
  %sum = add i32 %nibbles, %upper
  %bytes = and i32 %sum, 252645135
  %total = mul i32 %bytes, 16843009
  %r = lshr i32 %total, 24
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_CTPOP %0
;     G_RETURN %1
