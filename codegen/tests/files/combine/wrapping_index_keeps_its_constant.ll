; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An index that may wrap is extended after its addition.
; CHECK: G_ADD
; CHECK: G_SEXT
; CHECK: G_SEXT
; CHECK-NOT: i64 12
define void @f(ptr %p, i32 %i) {
  %j = add i32 %i, 3
  %a = getelementptr float, ptr %p, i32 %i
  %b = getelementptr float, ptr %p, i32 %j
  %v = load float, ptr %a
  store float %v, ptr %b
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_ADD %1, i32 3
;     %3:_(i64) = G_SEXT %1
;     %4:_(i64) = nsw G_SHL %3, i64 2
;     %5:_(p0) = G_PTR_ADD %0, %4
;     %6:_(i64) = G_SEXT %2
;     %7:_(i64) = nsw G_SHL %6, i64 2
;     %8:_(p0) = G_PTR_ADD %0, %7
;     %9:_(f32) = G_LOAD %5 :: (load (s32))
;     G_STORE %9, %8 :: (store (s32))
;     G_RETURN
