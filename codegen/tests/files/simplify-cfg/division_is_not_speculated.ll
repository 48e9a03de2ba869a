; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; The divisor may be zero where the division does not run.
; CHECK: G_BRCOND
; CHECK: G_UDIV
; CHECK: PHI
define i32 @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = add i32 %x, 1
  br i1 %c, label %then, label %join
then:
  %b = udiv i32 100, %x
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %then ]
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     %3:_(i32) = G_ADD %1, i32 1
;     G_BRCOND %0, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.2
;     %4:_(i32) = G_UDIV i32 100, %1
;     G_BR %bb.2
;   bb.2:
;     %5:_(i32) = PHI %3, %bb.0, %4, %bb.1
;     G_RETURN %5
