; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A load just after a store to its address is that value.
; CHECK: G_STORE
; CHECK-NOT: G_LOAD
; CHECK: G_RETURN %1
define i32 @f(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE %1, %0 :: (store (s32))
;     G_RETURN %1
