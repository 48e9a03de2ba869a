; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A value may be used in the text before the block that defines it.
; CHECK: G_RETURN %1
; CHECK: %1:_(i32) = G_ADD
define i32 @f(i32 %x) {
  br label %first
second:
  ret i32 %sum
first:
  %sum = add i32 %x, 1
  br label %second
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2
;     G_BR %bb.2
;   bb.1:
;     G_RETURN %1
;   bb.2:
;     successors: %bb.1
;     %1:_(i32) = G_ADD %0, i32 1
;     G_BR %bb.1
