; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A call through an argument is inlined once that argument is known.
; CHECK-NOT: G_CALL
; CHECK: G_MUL
; CHECK-NOT: G_CALL
define internal i32 @square(i32 %x) {
  %r = mul i32 %x, %x
  ret i32 %r
}

define internal i32 @apply(ptr %callee, i32 %x) {
  %r = call i32 %callee(i32 %x)
  ret i32 %r
}

define i32 @f(i32 %x) {
  %r = call i32 @apply(ptr @square, i32 %x)
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     %1:_(i32) = G_MUL %0, %0
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.2
;     %2:_(i32) = PHI %1, %bb.0
;     G_BR %bb.2
;   bb.2:
;     %3:_(i32) = PHI %2, %bb.1
;     G_RETURN %3
