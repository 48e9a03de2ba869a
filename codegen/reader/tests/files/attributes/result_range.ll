; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A `range` on a call's result bounds its bits.
; CHECK: G_ASSERT_ZEXT %{{[0-9]+}}, 8
define i32 @f() {
  %r = call range(i32 0, 256) i32 @g()
  ret i32 %r
}
declare i32 @g()

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_CALL p0 @g
;     %1:_(i32) = G_ASSERT_ZEXT %0, 8
;     G_RETURN %1
