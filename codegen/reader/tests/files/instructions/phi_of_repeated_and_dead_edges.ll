; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A phi keeps one value for a predecessor that it names twice, and none for an unreachable one.
; CHECK: PHI i32 1, %bb.0{{$}}
define i32 @f(i1 %c) {
  br i1 %c, label %join, label %join
dead:
  br label %join
join:
  %v = phi i32 [ 1, %0 ], [ 2, %dead ], [ 1, %0 ]
  ret i32 %v
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     G_BRCOND %0, %bb.1, %bb.1
;   bb.1:
;     %1:_(i32) = PHI i32 1, %bb.0
;     G_RETURN %1
