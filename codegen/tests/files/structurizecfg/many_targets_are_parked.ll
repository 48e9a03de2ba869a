; RUN: comber-llc -mcpu=gfx942 -O0 -verify-machineinstrs -stop-after=structurizecfg %s -o -
; Where many blocks are pending, lanes note the number of theirs.
; SHOW: nothing
; CHECK: G_PARK 
; CHECK: G_PARKED_LANES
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
  br i1 %hit2, label %exit2, label %step3
exit2:
  store volatile i32 102, ptr addrspace(3) %p
  br label %end
step3:
  %x3 = load volatile i32, ptr addrspace(3) %p
  %hit3 = icmp eq i32 %x3, 3
  br i1 %hit3, label %exit3, label %step4
exit3:
  store volatile i32 103, ptr addrspace(3) %p
  br label %end
step4:
  %x4 = load volatile i32, ptr addrspace(3) %p
  %hit4 = icmp eq i32 %x4, 4
  br i1 %hit4, label %exit4, label %step5
exit4:
  store volatile i32 104, ptr addrspace(3) %p
  br label %end
step5:
  %x5 = load volatile i32, ptr addrspace(3) %p
  %hit5 = icmp eq i32 %x5, 5
  br i1 %hit5, label %exit5, label %step6
exit5:
  store volatile i32 105, ptr addrspace(3) %p
  br label %end
step6:
  %x6 = load volatile i32, ptr addrspace(3) %p
  %hit6 = icmp eq i32 %x6, 6
  br i1 %hit6, label %exit6, label %step7
exit6:
  store volatile i32 106, ptr addrspace(3) %p
  br label %end
step7:
  %x7 = load volatile i32, ptr addrspace(3) %p
  %hit7 = icmp eq i32 %x7, 7
  br i1 %hit7, label %exit7, label %step8
exit7:
  store volatile i32 107, ptr addrspace(3) %p
  br label %end
step8:
  %x8 = load volatile i32, ptr addrspace(3) %p
  %hit8 = icmp eq i32 %x8, 8
  br i1 %hit8, label %exit8, label %step9
exit8:
  store volatile i32 108, ptr addrspace(3) %p
  br label %end
step9:
  %x9 = load volatile i32, ptr addrspace(3) %p
  %hit9 = icmp eq i32 %x9, 9
  br i1 %hit9, label %exit9, label %step10
exit9:
  store volatile i32 109, ptr addrspace(3) %p
  br label %end
step10:
  %x10 = load volatile i32, ptr addrspace(3) %p
  %hit10 = icmp eq i32 %x10, 10
  br i1 %hit10, label %exit10, label %step11
exit10:
  store volatile i32 110, ptr addrspace(3) %p
  br label %end
step11:
  %x11 = load volatile i32, ptr addrspace(3) %p
  %hit11 = icmp eq i32 %x11, 11
  br i1 %hit11, label %exit11, label %step0
exit11:
  store volatile i32 111, ptr addrspace(3) %p
  br label %end
end:
  ret void
}
