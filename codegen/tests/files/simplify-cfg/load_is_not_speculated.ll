; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; The pointer may be invalid where the load does not run.
; CHECK: G_BRCOND
; CHECK: G_LOAD
; CHECK: PHI
define i32 @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = add i32 %x, 1
  br i1 %c, label %then, label %join
then:
  %b = load i32, ptr %p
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
;     %4:_(i32) = G_LOAD %2 :: (load (s32))
;     G_BR %bb.2
;   bb.2:
;     %5:_(i32) = PHI %3, %bb.0, %4, %bb.1
;     G_RETURN %5
