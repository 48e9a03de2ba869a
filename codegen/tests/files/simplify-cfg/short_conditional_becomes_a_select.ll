; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A side that is cheap runs whatever the condition is.
; CHECK-NOT: G_BRCOND
; CHECK: G_SELECT
; CHECK-NOT: G_BRCOND
define i32 @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  br i1 %c, label %then, label %join
then:
  %b = mul i32 %x, %x
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %then ]
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %3:_(i32) = G_INTRINSIC intrinsic(@readfirstlane), %1
;     %4:_(i32) = G_MUL %1, %1
;     %5:_(i32) = G_SELECT %0, %4, %3
;     G_RETURN %5
