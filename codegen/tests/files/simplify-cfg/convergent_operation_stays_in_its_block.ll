; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An operation that involves other lanes is neither speculated nor merged with its twin above the branch.
; CHECK: G_INTRINSIC
; CHECK: G_BRCOND
; CHECK: G_INTRINSIC
define i32 @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  br i1 %c, label %then, label %join
then:
  %b = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %then ]
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     %3:_(i32) = G_INTRINSIC intrinsic(@readfirstlane), %1
;     G_BRCOND %0, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.2
;     %4:_(i32) = G_INTRINSIC intrinsic(@readfirstlane), %1
;     G_BR %bb.2
;   bb.2:
;     %5:_(i32) = PHI %3, %bb.0, %4, %bb.1
;     G_RETURN %5
