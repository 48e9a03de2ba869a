; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=lower-switch %s -o -
; Four cases are split in two before any is tested.
; SHOW: nothing
; CHECK: G_ICMP{{.*}}ult
; CHECK: G_ICMP{{.*}}eq
define void @f(ptr addrspace(3) %p, i32 %x) {
  switch i32 %x, label %end [
    i32 10, label %a
    i32 20, label %b
    i32 30, label %c
    i32 40, label %d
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
