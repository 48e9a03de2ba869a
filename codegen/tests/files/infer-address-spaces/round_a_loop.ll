; RUN: comber-llc -mcpu=gfx942 -stop-after=infer-address-spaces %s -o -
; A pointer keeps its address space as a loop advances it.
; CHECK-NOT: G_ADDRSPACE_CAST
; CHECK: G_ATOMICRMW{{.*}}addrspace 3
define void @f(ptr addrspace(3) %shared, ptr %other, i32 %a, i32 %b) {
entry:
  %start = addrspacecast ptr addrspace(3) %shared to ptr
  br label %body
body:
  %p = phi ptr [ %start, %entry ], [ %next, %body ]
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
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.1, %bb.2
;     %4:_(p3) = PHI %0, %bb.0, %5, %bb.1
;     %6:_(i32) = G_ATOMICRMW %4, %3, atomic(xchg) :: (load store monotonic (s32), addrspace 3)
;     %5:_(p3) = G_PTR_ADD %4, i32 4
;     %7:_(i1) = G_ICMP %6, %2, intpred(ne)
;     G_BRCOND %7, %bb.1, %bb.2
;   bb.2:
;     G_RETURN
