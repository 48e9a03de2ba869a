; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; In a loop with many exits, their code goes before the breaks, and so needs no phis.
; SHOW: nothing
; CHECK: OpLoopMerge
; CHECK-NOT: OpPhi
@g = internal addrspace(3) global i32 undef
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  br label %step0
step0:
  %x0 = load volatile i32, ptr addrspace(3) @g
  %hit0 = icmp ugt i32 %x0, 0
  br i1 %hit0, label %exit0, label %step1
exit0:
  store volatile i32 %x0, ptr addrspace(3) @g
  br label %end
step1:
  %x1 = load volatile i32, ptr addrspace(3) @g
  %hit1 = icmp ugt i32 %x1, 1
  br i1 %hit1, label %exit1, label %step2
exit1:
  store volatile i32 %x1, ptr addrspace(3) @g
  br label %end
step2:
  %x2 = load volatile i32, ptr addrspace(3) @g
  %hit2 = icmp ugt i32 %x2, 2
  br i1 %hit2, label %exit2, label %step3
exit2:
  store volatile i32 %x2, ptr addrspace(3) @g
  br label %end
step3:
  %x3 = load volatile i32, ptr addrspace(3) @g
  %hit3 = icmp ugt i32 %x3, 3
  br i1 %hit3, label %exit3, label %step4
exit3:
  store volatile i32 %x3, ptr addrspace(3) @g
  br label %end
step4:
  %x4 = load volatile i32, ptr addrspace(3) @g
  %hit4 = icmp ugt i32 %x4, 4
  br i1 %hit4, label %exit4, label %step5
exit4:
  store volatile i32 %x4, ptr addrspace(3) @g
  br label %end
step5:
  %x5 = load volatile i32, ptr addrspace(3) @g
  %hit5 = icmp ugt i32 %x5, 5
  br i1 %hit5, label %exit5, label %step6
exit5:
  store volatile i32 %x5, ptr addrspace(3) @g
  br label %end
step6:
  %x6 = load volatile i32, ptr addrspace(3) @g
  %hit6 = icmp ugt i32 %x6, 6
  br i1 %hit6, label %exit6, label %step7
exit6:
  store volatile i32 %x6, ptr addrspace(3) @g
  br label %end
step7:
  %x7 = load volatile i32, ptr addrspace(3) @g
  %hit7 = icmp ugt i32 %x7, 7
  br i1 %hit7, label %exit7, label %step8
exit7:
  store volatile i32 %x7, ptr addrspace(3) @g
  br label %end
step8:
  %x8 = load volatile i32, ptr addrspace(3) @g
  %hit8 = icmp ugt i32 %x8, 8
  br i1 %hit8, label %exit8, label %step0
exit8:
  store volatile i32 %x8, ptr addrspace(3) @g
  br label %end
end:
  store volatile i32 0, ptr addrspace(3) @g
  ret void
}
