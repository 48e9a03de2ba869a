; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; Hardware has no atomics on scratch, so a pointer that may lead there is tested first.
; CHECK: @is.private
; CHECK: PHI
define i32 @f(ptr %p) {
  %old = atomicrmw add ptr %p, i32 1 monotonic
  ret i32 %old
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2, %bb.3
;     %1:_(i1) = G_INTRINSIC intrinsic(@is.private), %0
;     G_BRCOND %1, %bb.2, %bb.3
;   bb.1:
;     %2:_(i32) = PHI %3, %bb.2, %4, %bb.3
;     G_RETURN %2
;   bb.2:
;     successors: %bb.1
;     %5:_(p5) = G_ADDRSPACE_CAST %0
;     %6:_(i32) = G_LOAD %5 :: (load (s32), addrspace 5)
;     %7:_(i32) = G_ADD %6, i32 1
;     G_STORE %7, %5 :: (store (s32), addrspace 5)
;     %3:_(i32) = COPY %6
;     G_BR %bb.1
;   bb.3:
;     successors: %bb.1
;     %4:_(i32) = G_ATOMICRMW %0, i32 1, atomic(add) :: (load store monotonic (s32) /* comber: not-stack */)
;     G_BR %bb.1
