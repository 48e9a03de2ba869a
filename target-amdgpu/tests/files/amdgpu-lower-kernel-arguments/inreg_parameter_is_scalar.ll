; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-kernel-arguments %s -o -
; A function gets its `inreg` parameters in SGPRs, and the others in VGPRs.
; CHECK: @comber.scalar.input
; CHECK: @comber.vector.input
define i32 @f(i32 inreg %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 17
;     %2:_(p5) = G_INTTOPTR %1
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.scalar.input), i32 0
;     %4:_(i32) = COPY %3
;     %5:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %6:_(i32) = COPY %5
;     %7:_(i32) = G_ADD %4, %6
;     G_RETURN %7
