; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An element is followed back through a shuffle to where it was inserted.
; CHECK-NOT: G_SHUFFLE
; CHECK: G_RETURN %1
define i32 @f(<2 x i32> %v, i32 %x) {
  %set = insertelement <2 x i32> %v, i32 %x, i32 0
  %turned = shufflevector <2 x i32> %set, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %r = extractelement <2 x i32> %turned, i32 1
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN %1
