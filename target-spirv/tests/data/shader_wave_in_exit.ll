; The sum is in a block that leaves the loop, but has the loop's token: it is over the lanes that leave together.
; CHECK: OpLoopMerge
; CHECK: OpGroupNonUniformIAdd
; CHECK: OpCopyObject
; RUN: 2 0 2 2 -> 3 1 3 3
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() convergent "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %last = load i32, ptr addrspace(11) %own
  br label %loop
leave:
  %count = call i32 @llvm.spv.wave.reduce.sum(i32 1) [ "convergencectrl"(token %inner) ]
  store i32 %count, ptr addrspace(11) %own
  ret void
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  %next = add i32 %round, 1
  %is.last = icmp eq i32 %round, %last
  br i1 %is.last, label %leave, label %loop
}
