; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A function that calls itself is not inlined.
; CHECK: G_CALL
; CHECK: G_CALL
; CHECK-NOT: G_CALL
define internal void @again() {
  call void @again()
  ret void
}

define void @f() {
  call void @again()
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_CALL p0 @again
;     G_RETURN
; body: |
;   bb.0:
;     G_CALL p0 @again
;     G_RETURN
