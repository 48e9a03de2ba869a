; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; An operation on a vector of words is one on each element.
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK-NOT: G_MUL
define <3 x i32> @f(<3 x i32> %x) {
  %r = mul <3 x i32> %x, %x
  ret <3 x i32> %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %3:_(i32) = G_MUL %0, %0
;     %4:_(i32) = G_MUL %1, %1
;     %5:_(i32) = G_MUL %2, %2
;     G_RETURN %3, %4, %5
