; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=lower-switch %s -o -
; The entries of an irreducible cycle share one phi in the new header, besides the one that chooses.
; CHECK: PHI
; CHECK: PHI
; CHECK: PHI
; CHECK: PHI
; CHECK-NOT: PHI
define void @f(ptr addrspace(3) %p, i32 %x, i1 %first, i1 %again) {
entry:
  br i1 %first, label %a, label %b
a:
  %from_b = phi i32 [ %x, %entry ], [ %in_b, %b ]
  %in_a = add i32 %from_b, 1
  br label %b
b:
  %from_a = phi i32 [ 0, %entry ], [ %in_a, %a ]
  %in_b = mul i32 %from_a, 3
  store volatile i32 %in_b, ptr addrspace(3) %p
  br i1 %again, label %a, label %end
end:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.7, %bb.5
;     G_BRCOND %2, %bb.7, %bb.5
;   bb.1:
;     successors: %bb.6
;     %4:_(i32) = PHI %5, %bb.2, %6, %bb.9
;     %7:_(i32) = G_ADD %4, i32 1
;     G_BR %bb.6
;   bb.2:
;     successors: %bb.1, %bb.3
;     %8:_(i32) = PHI %6, %bb.8
;     %5:_(i32) = G_MUL %8, i32 3
;     G_STORE %5, %0 :: (volatile store (s32), addrspace 3)
;     G_BRCOND %3, %bb.1, %bb.3
;   bb.3:
;     G_RETURN
;   bb.4:
;     successors: %bb.9, %bb.10
;     %6:_(i32) = PHI i32 0, %bb.5, %7, %bb.6, %1, %bb.7
;     %9:_(i32) = PHI i32 0, %bb.5, i32 0, %bb.6, i32 1, %bb.7
;     %10:_(i1) = G_ICMP %9, i32 1, intpred(eq)
;     G_BRCOND %10, %bb.9, %bb.10
;   bb.5:
;     successors: %bb.4
;     G_BR %bb.4
;   bb.6:
;     successors: %bb.4
;     G_BR %bb.4
;   bb.7:
;     successors: %bb.4
;     G_BR %bb.4
;   bb.8:
;     successors: %bb.2
;     G_BR %bb.2
;   bb.9:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.10:
;     successors: %bb.8
;     G_BR %bb.8
