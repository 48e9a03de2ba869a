; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A variable index is extended and scaled, also through a typed pointer.
; CHECK: G_SEXT %1
; CHECK: nsw G_SHL %2, i64 2
define ptr @f(ptr %p, i32 %x) {
  %a = getelementptr inbounds float, float* %p, i32 %x
  ret ptr %a
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i64) = G_SEXT %1
;     %3:_(i64) = nsw G_SHL %2, i64 2
;     %4:_(p0) = inbounds G_PTR_ADD %0, %3
;     G_RETURN %4
