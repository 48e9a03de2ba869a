; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; A negative dividend is biased so that the shift rounds towards zero.
; CHECK-NOT: G_SDIV
; CHECK: G_ADD
; CHECK: G_ASHR
define i32 @f(i32 %x) {
  %r = sdiv i32 %x, 8
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_ASHR %0, i32 31
;     %2:_(i32) = G_LSHR %1, i32 29
;     %3:_(i32) = G_ADD %0, %2
;     %4:_(i32) = G_ASHR %3, i32 3
;     G_RETURN %4
