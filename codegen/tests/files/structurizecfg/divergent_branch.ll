; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=structurizecfg %s -o -
; A divergent branch narrows the active lanes, and its join restores them.
; CHECK: G_NARROW_LANES
; CHECK: G_BR_ANY_LANE
; CHECK: G_STORE
; CHECK: G_SET_LANES
define void @f(ptr addrspace(3) %p, i32 %x) {
  %is_low = icmp ult i32 %x, 5
  br i1 %is_low, label %then, label %end
then:
  store volatile i32 1, ptr addrspace(3) %p
  br label %end
end:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     %0:vgpr_32(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:vgpr_32(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:lane_mask(i1) = G_ICMP %1, i32 5, intpred(ult)
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.2, %bb.3
;     %3:lane_mask(i1) = G_NARROW_LANES %2, 1
;     G_BR_ANY_LANE %bb.2, %bb.3
;   bb.2:
;     successors: %bb.3
;     G_STORE i32 1, %0 :: (volatile store (s32), addrspace 3)
;     G_BR %bb.3
;   bb.3:
;     successors: %bb.4
;     G_SET_LANES %3, %2, 0
;     G_BR %bb.4
;   bb.4:
;     successors: %bb.5
;     G_BR %bb.5
;   bb.5:
;     successors: %bb.6
;     G_SET_LANES %3, i1 -1, 1
;     G_BR %bb.6
;   bb.6:
;     G_RETURN
