; A constant buffer with a gap, push constants, an array of buffers, and a binding that is left to the compiler.
; CHECK: OpCapability StorageBufferArrayNonUniformIndexing
; CHECK: OpExtension "SPV_EXT_descriptor_indexing"
; CHECK: LocalSize 8 4 1
; CHECK: NonUniform
; CHECK: Binding 0
; CHECK: Binding 1
; CHECK: PushConstant
target triple = "spirv-unknown-vulkan1.1-compute"

%Settings = type <{ float, target("spirv.Padding", 12), [2 x <4 x float>] }>

@settings = global target("spirv.VulkanBuffer", %Settings, 2, 0) poison
@scale = external hidden addrspace(12) global float
@rows = external hidden addrspace(12) global [2 x <4 x float>]
@pushed = external hidden addrspace(13) global { i32, float }

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="8,4,1" {
  %handle = call target("spirv.VulkanBuffer", %Settings, 2, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  store target("spirv.VulkanBuffer", %Settings, 2, 0) %handle, ptr @settings
  %item = call i32 @llvm.spv.flattened.thread.id.in.group()
  %which = call i32 @llvm.spv.resource.nonuniformindex(i32 %item)
  %buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefromimplicitbinding(i32 0, i32 0, i32 32, i32 %which, ptr null)
  %index = load i32, ptr addrspace(13) @pushed
  %bias = load float, ptr addrspace(13) getelementptr (i8, ptr addrspace(13) @pushed, i64 4)
  %place = getelementptr float, ptr addrspace(12) @rows, i32 %index
  %element = load float, ptr addrspace(12) %place
  %factor = load float, ptr addrspace(12) @scale
  %product = call float @llvm.fmuladd(float %element, float %factor, float %bias)
  %sum = call float @llvm.spv.wave.reduce.sum.f32(float %product)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %buffer, i32 0)
  store float %sum, ptr addrspace(11) %out
  ret void
}

!hlsl.cbs = !{!0}
!0 = !{ptr @settings, ptr addrspace(12) @scale, ptr addrspace(12) @rows}
