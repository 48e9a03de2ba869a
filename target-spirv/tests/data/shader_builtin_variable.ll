; A variable with the decoration `BuiltIn` is that input.
; CHECK: BuiltIn LocalInvocationId
; RUN: 5 5 5 5 -> 5 6 7 8
target triple = "spirv1.6-unknown-vulkan1.3-compute"

@id = external hidden addrspace(7) externally_initialized constant <3 x i32>, !spirv.Decorations !{!{i32 11, i32 27}}

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  %ids = load <3 x i32>, ptr addrspace(7) @id
  %first = extractelement <3 x i32> %ids, i32 0
  %result = add i32 %word, %first
  store i32 %result, ptr addrspace(11) %own
  ret void
}
