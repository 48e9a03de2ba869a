; sums[i] += addends[i], as clang gives it for HLSL.
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="64,1,1" {
  %sums = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %addends = call target("spirv.VulkanBuffer", [0 x float], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %sum.address = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %sums, i32 %i)
  %addend.address = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 0) %addends, i32 %i)
  %sum = load float, ptr addrspace(11) %sum.address
  %addend = load float, ptr addrspace(11) %addend.address
  %total = fadd float %sum, %addend
  store float %total, ptr addrspace(11) %sum.address
  ret void
}
