; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; The constant indices of a `getelementptr` become one offset.
; CHECK: inbounds G_PTR_ADD %0, i64 12
define ptr @f(ptr %p) {
  %a = getelementptr inbounds { i8, [4 x i32] }, ptr %p, i64 0, i32 1, i64 2
  ret ptr %a
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(p0) = inbounds G_PTR_ADD %0, i64 12
;     G_RETURN %1
