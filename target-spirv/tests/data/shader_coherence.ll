; A fence orders only the buffers that are coherent. A sequentially consistent store is followed by one.
; CHECK: Coherent
; CHECK: OpMemoryBarrier
; CHECK: OpAtomicStore
; CHECK: OpMemoryBarrier
; CHECK: OpControlBarrier
; RUN: 1 2 3 4 -> 2 3 4 5
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  fence release
  store atomic i32 0, ptr addrspace(11) %own seq_cst, align 4
  call void @llvm.spv.all.memory.barrier.with.group.sync()
  %result = add i32 %word, 1
  store i32 %result, ptr addrspace(11) %own
  ret void
}
