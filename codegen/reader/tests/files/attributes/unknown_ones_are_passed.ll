; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; Attributes that mean nothing to a back end are passed, with their arguments.
; CHECK: G_RETURN %0
define ptr @f(ptr noundef captures(none) dereferenceable(8) "key"="value" %p) {
  ret ptr %p
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN %0
