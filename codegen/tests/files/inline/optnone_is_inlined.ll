; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; clang marks every function `noinline` and `optnone` at -O0, which asks for nothing.
; CHECK-NOT: G_CALL
; CHECK: G_MUL
; CHECK: G_MUL
; CHECK-NOT: G_CALL
define internal i32 @square(i32 %x) noinline optnone {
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
;     successors: %bb.1
;     %1:_(i32) = G_MUL %0, %0
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.2
;     %2:_(i32) = PHI %1, %bb.0
;     %3:_(i32) = G_MUL %2, %2
;     G_BR %bb.2
;   bb.2:
;     %4:_(i32) = PHI %3, %bb.1
;     G_RETURN %4
