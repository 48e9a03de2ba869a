; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A store between two conditionals cannot move above the first.
; CHECK: G_BRCOND
; CHECK: PHI
; CHECK: G_STORE
; CHECK: G_BRCOND
; CHECK: PHI
define i32 @f(ptr %p, i32 %i, i1 %c) {
entry:
  br i1 %c, label %first, label %middle
first:
  %a = load i32, ptr %p
  br label %middle
middle:
  %x = phi i32 [ %a, %first ], [ 0, %entry ]
  %q = getelementptr i32, ptr %p, i32 %i
  store i32 7, ptr %p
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
;     G_BRCOND %2, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.2
;     %3:_(i32) = G_LOAD %0 :: (load (s32))
;     G_BR %bb.2
;   bb.2:
;     successors: %bb.3, %bb.4
;     %4:_(i32) = PHI %3, %bb.1, i32 0, %bb.0
;     %5:_(i64) = G_SEXT %1
;     %6:_(i64) = nsw G_SHL %5, i64 2
;     %7:_(p0) = G_PTR_ADD %0, %6
;     G_STORE i32 7, %0 :: (store (s32))
;     G_BRCOND %2, %bb.3, %bb.4
;   bb.3:
;     successors: %bb.4
;     %8:_(i32) = G_LOAD %7 :: (load (s32))
;     G_BR %bb.4
;   bb.4:
;     %9:_(i32) = PHI %8, %bb.3, i32 1, %bb.2
;     %10:_(i32) = G_ADD %4, %9
;     G_RETURN %10
