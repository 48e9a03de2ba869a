; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Equal loads merge only with no store between them.
; CHECK: G_LOAD
; CHECK-NOT: G_LOAD
; CHECK: G_STORE
; CHECK: G_LOAD
define i32 @f(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %p
  store i32 %b, ptr %q
  %c = load i32, ptr %p
  %r = add i32 %a, %c
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_LOAD %0 :: (load (s32))
;     G_STORE %2, %1 :: (store (s32))
;     %3:_(i32) = G_LOAD %0 :: (load (s32))
;     %4:_(i32) = G_ADD %2, %3
;     G_RETURN %4
