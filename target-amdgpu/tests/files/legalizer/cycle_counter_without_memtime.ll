; RUN: comber-llc -mcpu=gfx1100 -stop-after=legalizer %s -o -
; A processor without `s_memtime` counts cycles in a hardware register.
; CHECK-NOT: MEMTIME
; CHECK: @S_GETREG_B32
define i64 @f() {
  %time = call i64 @llvm.readcyclecounter()
  ret i64 %time
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 18
;     %2:_(i32) = G_INTRINSIC intrinsic(@S_GETREG_B32), i32 38941
;     %3:_(i64) = G_ZEXT %2
;     %4:_(i32) = G_TRUNC %3
;     %5:_(i32) = G_EXTRACT %3, 32
;     G_RETURN %4, %5
