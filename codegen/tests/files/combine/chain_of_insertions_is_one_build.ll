; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; The later of two insertions at one index wins, and an undefined element at the end of the chain changes nothing.
; CHECK-NOT: G_INSERT_VECTOR_ELT
; CHECK: G_BUILD_VECTOR
; CHECK-NOT: G_INSERT_VECTOR_ELT
define <3 x i32> @f(i32 %a, i32 %b, i32 %c) {
  %first = insertelement <3 x i32> zeroinitializer, i32 %a, i32 0
  %second = insertelement <3 x i32> %first, i32 %b, i32 1
  %third = insertelement <3 x i32> %second, i32 %c, i32 0
  %last = insertelement <3 x i32> %third, i32 poison, i32 2
  ret <3 x i32> %last
}

; OUTPUT:
; body: |
;   bb.0:
;     %3:_(<3 x i32>) = G_BUILD_VECTOR %2, %1, i32 0
;     G_RETURN %3
