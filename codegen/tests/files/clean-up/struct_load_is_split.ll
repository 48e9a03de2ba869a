; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A struct is loaded member by member, and only as far as it is used.
; CHECK: G_PTR_ADD %0, i64 8
; CHECK: G_LOAD
; CHECK-NOT: G_LOAD
define i64 @f(ptr %p) {
  %whole = load { i32, i64 }, ptr %p
  %r = extractvalue { i32, i64 } %whole, 1
  ret i64 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(p0) = nuw inbounds G_PTR_ADD %0, i64 8
;     %2:_(i64) = G_LOAD %1 :: (load (s64))
;     G_RETURN %2
