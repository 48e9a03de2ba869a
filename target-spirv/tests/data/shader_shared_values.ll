; Work-group memory starts with its initializer.
; CHECK: OpControlBarrier
; RUN: 0 1 2 3 -> 7 0 9 0
target triple = "spirv1.6-unknown-vulkan1.3-compute"

@zeros = internal addrspace(3) global [4 x i32] zeroinitializer
@numbers = internal addrspace(3) global [4 x i32] [i32 7, i32 0, i32 9, i32 0]

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  %zero.at = getelementptr i32, ptr addrspace(3) @zeros, i32 %word
  %number.at = getelementptr i32, ptr addrspace(3) @numbers, i32 %word
  %zero = load i32, ptr addrspace(3) %zero.at
  %number = load i32, ptr addrspace(3) %number.at
  %result = add i32 %zero, %number
  store i32 %result, ptr addrspace(11) %own
  ret void
}
