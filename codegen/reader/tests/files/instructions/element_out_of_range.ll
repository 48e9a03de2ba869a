; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; An element beyond a vector's end is undefined.
; CHECK: G_RETURN i32 undef
define i32 @f(<2 x i32> %v) {
  %e = extractelement <2 x i32> %v, i32 2
  ret i32 %e
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 undef
