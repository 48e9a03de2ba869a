; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A constant leaves an index that cannot wrap, so that both addresses need one extension.
; CHECK-NOT: G_ADD
; CHECK: G_SEXT
; CHECK-NOT: G_SEXT
; CHECK-NOT: G_ADD
; CHECK: i64 12
; CHECK-NOT: G_SEXT
define void @f(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 3
  %a = getelementptr float, ptr %p, i32 %i
  %b = getelementptr float, ptr %p, i32 %j
  %v = load float, ptr %a
  store float %v, ptr %b
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i64) = G_SEXT %1
;     %3:_(i64) = nsw G_SHL %2, i64 2
;     %4:_(p0) = G_PTR_ADD %0, %3
;     %5:_(p0) = G_PTR_ADD %4, i64 12
;     %6:_(f32) = G_LOAD %4 :: (load (s32))
;     G_STORE %6, %5 :: (store (s32))
;     G_RETURN
