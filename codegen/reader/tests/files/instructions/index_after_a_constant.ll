; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; An index may be negative and rely on a constant before it, so its own addition is not `inbounds`.
; CHECK: = G_PTR_ADD %0, %1
define ptr @f(ptr %p, i64 %x) {
  %a = getelementptr inbounds { i32, [4 x i8] }, ptr %p, i64 0, i32 1, i64 %x
  ret ptr %a
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(p0) = G_PTR_ADD %0, %1
;     %3:_(p0) = G_PTR_ADD %2, i64 4
;     G_RETURN %3
