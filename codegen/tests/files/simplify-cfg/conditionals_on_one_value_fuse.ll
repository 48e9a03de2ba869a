; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Two conditionals that test the same value become one.
; CHECK: G_BRCOND
; CHECK: G_LOAD
; CHECK-NOT: G_BR
; CHECK: G_LOAD
; CHECK: PHI
; CHECK: PHI
; CHECK-NOT: G_BRCOND
define i32 @f(ptr %p, i32 %i, i1 %c) {
entry:
  br i1 %c, label %first, label %middle
first:
  %a = load i32, ptr %p
  br label %middle
middle:
  %x = phi i32 [ %a, %first ], [ 0, %entry ]
  %q = getelementptr i32, ptr %p, i32 %i
  br i1 %c, label %second, label %end
second:
  %b = load i32, ptr %q
  br label %end
end:
  %y = phi i32 [ %b, %second ], [ 1, %middle ]
  %r = add i32 %x, %y
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     %3:_(i64) = G_SEXT %1
;     %4:_(i64) = nsw G_SHL %3, i64 2
;     %5:_(p0) = G_PTR_ADD %0, %4
;     G_BRCOND %2, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.2
;     %6:_(i32) = G_LOAD %0 :: (load (s32))
;     %7:_(i32) = G_LOAD %5 :: (load (s32))
;     G_BR %bb.2
;   bb.2:
;     %8:_(i32) = PHI %6, %bb.1, i32 0, %bb.0
;     %9:_(i32) = PHI %7, %bb.1, i32 1, %bb.0
;     %10:_(i32) = G_ADD %8, %9
;     G_RETURN %10
