; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=lower-switch %s -o -
; The last of a dense half needs no test, so four cases take four comparisons.
; SHOW: nothing
; CHECK: G_ICMP
; CHECK: G_ICMP
; CHECK: G_ICMP
; CHECK: G_ICMP
; CHECK-NOT: G_ICMP
define void @f(ptr addrspace(3) %p, i32 %x) {
  switch i32 %x, label %end [
    i32 0, label %a
    i32 1, label %b
    i32 2, label %c
    i32 3, label %d
  ]
a:
  store volatile i32 0, ptr addrspace(3) %p
  br label %end
b:
  store volatile i32 1, ptr addrspace(3) %p
  br label %end
c:
  store volatile i32 2, ptr addrspace(3) %p
  br label %end
d:
  store volatile i32 3, ptr addrspace(3) %p
  br label %end
end:
  ret void
}
