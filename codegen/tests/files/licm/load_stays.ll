; RUN: comber-llc -mcpu=gfx942 -stop-after=licm %s -o -
; The loop may change what a load reads.
; CHECK: bb.1:
; CHECK: G_LOAD
define void @f(ptr addrspace(1) %p, i32 %a, i32 %b) {
entry:
  br label %body
body:
  %invariant = load i32, ptr addrspace(1) %p
  %old = atomicrmw xchg ptr addrspace(1) %p, i32 %invariant monotonic
  %more = icmp ne i32 %old, %a
  %also = icmp ne i32 %old, %b
  %both = and i1 %more, %also
  br i1 %both, label %body, label %done
done:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i64) = G_MERGE_VALUES %0, %1
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %4:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 3
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.1, %bb.2
;     %5:_(i32) = G_LOAD %2 :: (load (s32), addrspace 1)
;     %6:_(i32) = G_ATOMICRMW %2, %5, atomic(xchg), intrinsic(@GLOBAL_ATOMIC_SWAP_RTN), intrinsic(@GLOBAL_ATOMIC_SWAP) :: (load store monotonic (s32), addrspace 1)
;     %7:_(i1) = G_ICMP %6, %3, intpred(ne)
;     %8:_(i1) = G_ICMP %6, %4, intpred(ne)
;     %9:_(i1) = G_AND %7, %8
;     G_BRCOND %9, %bb.1, %bb.2
;   bb.2:
;     G_RETURN
