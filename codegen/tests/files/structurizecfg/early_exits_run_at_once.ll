; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; In a long chain of early exits, the first exit runs before the second test.
; SHOW: nothing
; CHECK: v_cmp_eq_u32{{.*}}, v1, 0
; CHECK: 0x64
; CHECK: v_cmp_eq_u32{{.*}}, v1, 1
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
  store volatile i32 7, ptr addrspace(3) %p
  br label %end
end:
  ret void
}
