; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `!range` on a load bounds its bits.
; CHECK: G_ASSERT_ZEXT %1, 10
define i32 @f(ptr %p) {
  %v = load i32, ptr %p, !range !{i32 0, i32 1024}
  ret i32 %v
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_LOAD %0 :: (load (s32))
;     %2:_(i32) = G_ASSERT_ZEXT %1, 10
;     G_RETURN %2
