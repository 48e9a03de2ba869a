; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; An index that is both `nusw` and `nuw` is not negative, and is extended with zeros.
; CHECK: nneg G_ZEXT %1
define ptr @f(ptr %p, i32 %x) {
  %a = getelementptr nusw nuw i8, ptr %p, i32 %x
  ret ptr %a
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i64) = nneg G_ZEXT %1
;     %3:_(p0) = nuw G_PTR_ADD %0, %2
;     G_RETURN %3
