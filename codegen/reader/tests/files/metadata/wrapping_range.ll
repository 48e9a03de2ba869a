; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A range that wraps says nothing about the high bits.
; CHECK-NOT: G_ASSERT_ZEXT
; CHECK: G_RETURN %1
define i32 @f(ptr %p) {
  %v = load i32, ptr %p, !range !{i32 -4, i32 4}
  ret i32 %v
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_LOAD %0 :: (load (s32))
;     G_RETURN %1
