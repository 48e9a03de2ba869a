; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=structurizecfg %s -o -
; A uniform branch stays a branch.
; CHECK-NOT: LANES
; CHECK: G_BRCOND
; CHECK-NOT: LANES
define void @f(ptr addrspace(3) %p, i32 inreg %x) {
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
;     successors: %bb.1, %bb.2
;     %0:vgpr_32(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:sreg_32(i32) = G_INTRINSIC intrinsic(@comber.scalar.input), i32 0
;     %2:sreg_64(i1) = G_ICMP %1, i32 5, intpred(ult)
;     G_BRCOND %2, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.3
;     G_STORE i32 1, %0 :: (volatile store (s32), addrspace 3)
;     G_BR %bb.3
;   bb.2:
;     successors: %bb.3
;     G_BR %bb.3
;   bb.3:
;     G_RETURN
