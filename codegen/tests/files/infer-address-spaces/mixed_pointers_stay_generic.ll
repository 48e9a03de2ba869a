; RUN: comber-llc -mcpu=gfx942 -stop-after=infer-address-spaces %s -o -
; A phi of an LDS pointer and an unknown one is generic.
; CHECK: G_ADDRSPACE_CAST
; CHECK-NOT: addrspace 3
define void @f(ptr addrspace(3) %shared, ptr %other, i32 %a, i32 %b) {
entry:
  %start = addrspacecast ptr addrspace(3) %shared to ptr
  br label %body
body:
  %p = phi ptr [ %start, %entry ], [ %other, %body ]
  %old = atomicrmw xchg ptr %p, i32 %b monotonic
  %next = getelementptr i32, ptr %p, i64 1
  %more = icmp ne i32 %old, %a
  br i1 %more, label %body, label %done
done:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     %4:_(p0) = G_ADDRSPACE_CAST %0
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.1, %bb.2
;     %5:_(p0) = PHI %4, %bb.0, %1, %bb.1
;     %6:_(i32) = G_ATOMICRMW %5, %3, atomic(xchg) :: (load store monotonic (s32))
;     %7:_(i1) = G_ICMP %6, %2, intpred(ne)
;     G_BRCOND %7, %bb.1, %bb.2
;   bb.2:
;     G_RETURN
