; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; A first side that comes to no code is passed over by the instruction that saves the mask.
; SHOW: nothing
; CHECK: s_andn1_saveexec_b64
; CHECK-NOT: s_andn2_b64 exec
; CHECK: ds_read_b32
define void @f(ptr addrspace(3) %p) {
  br label %step0
step0:
  %x0 = load volatile i32, ptr addrspace(3) %p
  %hit0 = icmp eq i32 %x0, 0
  br i1 %hit0, label %end, label %step1
step1:
  %x1 = load volatile i32, ptr addrspace(3) %p
  %hit1 = icmp eq i32 %x1, 1
  br i1 %hit1, label %end, label %step2
step2:
  %x2 = load volatile i32, ptr addrspace(3) %p
  %hit2 = icmp eq i32 %x2, 2
  br i1 %hit2, label %end, label %step3
step3:
  %x3 = load volatile i32, ptr addrspace(3) %p
  %hit3 = icmp eq i32 %x3, 3
  br i1 %hit3, label %end, label %step4
step4:
  %x4 = load volatile i32, ptr addrspace(3) %p
  %hit4 = icmp eq i32 %x4, 4
  br i1 %hit4, label %end, label %step5
step5:
  %x5 = load volatile i32, ptr addrspace(3) %p
  %hit5 = icmp eq i32 %x5, 5
  br i1 %hit5, label %end, label %step6
step6:
  store volatile i32 7, ptr addrspace(3) %p
  br label %end
end:
  ret void
}
