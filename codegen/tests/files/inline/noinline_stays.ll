; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A callee that is `noinline` is called.
; CHECK: G_CALL
; CHECK: G_CALL
define internal i32 @square(i32 %x) noinline {
  %r = mul i32 %x, %x
  ret i32 %r
}

define i32 @f(i32 %x) {
  %once = call i32 @square(i32 %x)
  %r = call i32 @square(i32 %once)
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_MUL %0, %0
;     G_RETURN %1
; body: |
;   bb.0:
;     %1:_(i32) = G_CALL p0 @square, %0
;     %2:_(i32) = G_CALL p0 @square, %1
;     G_RETURN %2
