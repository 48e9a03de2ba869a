; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=structurizecfg %s -o -
; A few pending blocks get a mask each.
; SHOW: nothing
; CHECK-NOT: G_PARK
; CHECK: G_SET_LANES
; CHECK-NOT: G_PARK
define void @f(ptr addrspace(3) %p) {
  br label %step0
step0:
  %x0 = load volatile i32, ptr addrspace(3) %p
  %hit0 = icmp eq i32 %x0, 0
  br i1 %hit0, label %exit0, label %step1
exit0:
  store volatile i32 100, ptr addrspace(3) %p
  br label %end
step1:
  %x1 = load volatile i32, ptr addrspace(3) %p
  %hit1 = icmp eq i32 %x1, 1
  br i1 %hit1, label %exit1, label %step2
exit1:
  store volatile i32 101, ptr addrspace(3) %p
  br label %end
step2:
  %x2 = load volatile i32, ptr addrspace(3) %p
  %hit2 = icmp eq i32 %x2, 2
  br i1 %hit2, label %exit2, label %step0
exit2:
  store volatile i32 102, ptr addrspace(3) %p
  br label %end
end:
  ret void
}
