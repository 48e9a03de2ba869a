; RUN: comber-llc -mcpu=gfx942 -stop-after=structurizecfg %s -o -
; The table of operations has a scalar multiplication.
; CHECK: sreg_32{{.*}} = G_MUL
define i32 @f(i32 inreg %a, i32 inreg %b) {
  %product = mul i32 %a, %b
  ret i32 %product
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:sreg_32(i32) = G_INTRINSIC intrinsic(@comber.scalar.input), i32 0
;     %1:sreg_32(i32) = G_INTRINSIC intrinsic(@comber.scalar.input), i32 1
;     %2:sreg_32(i32) = G_MUL %0, %1
;     G_RETURN %2
