; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=lower-switch %s -o -
; Cases in a row with one target are one range test.
; CHECK: G_SUB
; CHECK: G_ICMP{{.*}}ule
; CHECK-NOT: G_ICMP
define void @f(ptr addrspace(3) %p, i32 %x) {
  switch i32 %x, label %end [
    i32 5, label %a
    i32 6, label %a
    i32 7, label %a
    i32 8, label %a
  ]
a:
  store volatile i32 0, ptr addrspace(3) %p
  br label %end
end:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.4, %bb.5
;     %2:_(i32) = G_SUB %1, i32 5
;     %3:_(i1) = G_ICMP %2, i32 3, intpred(ule)
;     G_BRCOND %3, %bb.4, %bb.5
;   bb.1:
;     successors: %bb.2
;     G_STORE i32 0, %0 :: (volatile store (s32), addrspace 3)
;     G_BR %bb.2
;   bb.2:
;     G_RETURN
;   bb.3:
;     successors: %bb.2
;     G_BR %bb.2
;   bb.4:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.5:
;     successors: %bb.3
;     G_BR %bb.3
