; RUN: comber-llc -mcpu=gfx942 -stop-after=licm %s -o -
; A loop that has no register to spare keeps what would need one.
; SHOW: nothing
; CHECK-NOT: G_MUL
; CHECK: bb.1:
; CHECK: G_MUL
define void @f(ptr addrspace(1) %p, i32 %a, i32 %b) {
entry:
  %many = load volatile <128 x i32>, ptr addrspace(1) %p
  br label %body
body:
  %invariant = mul i32 %a, %b
  %old = atomicrmw xchg ptr addrspace(1) %p, i32 %invariant monotonic
  %more = icmp ne i32 %old, %a
  %also = icmp ne i32 %old, %b
  %both = and i1 %more, %also
  br i1 %both, label %body, label %done
done:
  store volatile <128 x i32> %many, ptr addrspace(1) %p
  ret void
}
