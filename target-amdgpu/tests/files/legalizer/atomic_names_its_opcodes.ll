; RUN: comber-llc -mcpu=gfx1100 -stop-after=legalizer %s -o -
; An atomic gets the opcode that returns the old value, and the one that does not.
; CHECK: @DS_CMPSTORE_RTN_B32{{.*}}@DS_CMPSTORE_B32
define void @f(ptr addrspace(3) %p) {
  %old = cmpxchg ptr addrspace(3) %p, i32 0, i32 1 monotonic monotonic
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 18
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %3:_(i32) = G_ATOMIC_CMPXCHG %2, i32 0, i32 1, intrinsic(@DS_CMPSTORE_RTN_B32_gfx9), intrinsic(@DS_CMPSTORE_B32_gfx9) :: (load store monotonic monotonic (s32), addrspace 3)
;     G_RETURN
