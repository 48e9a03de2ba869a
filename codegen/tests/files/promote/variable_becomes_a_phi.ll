; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A variable that is assigned under a condition becomes a phi.
; CHECK-NOT: G_FRAME_INDEX
; CHECK: PHI
define i32 @f(i1 %c, ptr %p) {
  %v = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %v
  br i1 %c, label %then, label %join
then:
  %x = load i32, ptr %p
  store i32 %x, ptr addrspace(5) %v
  br label %join
join:
  %r = load i32, ptr addrspace(5) %v
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     G_BRCOND %0, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.2
;     %2:_(i32) = G_LOAD %1 :: (load (s32))
;     G_BR %bb.2
;   bb.2:
;     %3:_(i32) = PHI i32 1, %bb.0, %2, %bb.1
;     G_RETURN %3
