; Any buffer of an array can be measured, and a typed one that is only read is fetched from in 32 bits.
; CHECK: OpCapability SampledBuffer
; CHECK: OpCapability UniformTexelBufferArrayNonUniformIndexing
; CHECK: OpArrayLength
; CHECK: OpImageFetch
; CHECK: OpFConvert
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %which = call i32 @llvm.spv.resource.nonuniformindex(i32 %item)
  %typed = call target("spirv.Image", half, 5, 2, 0, 0, 1, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 4, i32 %which, ptr null)
  %plain = call target("spirv.VulkanBuffer", [0 x half], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 4, i32 %which, ptr null)
  %count = call i32 @llvm.spv.resource.getdimensions.x(target("spirv.VulkanBuffer", [0 x half], 12, 1) %plain)
  %value = call half @llvm.spv.resource.load.typedbuffer(target("spirv.Image", half, 5, 2, 0, 0, 1, 0) %typed, i32 %count)
  %place = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x half], 12, 1) %plain, i32 0)
  store half %value, ptr addrspace(11) %place
  ret void
}
