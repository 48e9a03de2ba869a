; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; No instruction does `nand`, so it is a loop of compare-exchanges.
; CHECK: CMPXCHG
define i32 @f(ptr addrspace(1) %p) {
  %old = atomicrmw nand ptr addrspace(1) %p, i32 1 monotonic
  ret i32 %old
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2
;     %1:_(i32) = G_LOAD %0 :: (load (s32), addrspace 1)
;     G_BR %bb.2
;   bb.1:
;     %2:_(i32) = G_LSHR %3, i32 0
;     %4:_(i32) = COPY %2
;     G_RETURN %4
;   bb.2:
;     successors: %bb.2, %bb.1
;     %5:_(i32) = PHI %1, %bb.0, %3, %bb.2
;     %6:_(i32) = G_LSHR %5, i32 0
;     %7:_(i32) = G_AND %6, i32 1
;     %8:_(i32) = G_XOR %7, i32 -1
;     %3:_(i32) = G_ATOMIC_CMPXCHG %0, %5, %8 :: (load store monotonic monotonic (s32), addrspace 1)
;     %9:_(i1) = G_ICMP %3, %5, intpred(ne)
;     G_BRCOND %9, %bb.2, %bb.1
