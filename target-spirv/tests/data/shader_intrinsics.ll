; HLSL's intrinsics, and the bit operations that Vulkan has only on words.
; CHECK: FindUMsb
; CHECK: NClamp
; RUN: 1 6 255 0 -> 103351 318363 12797358 4294967285
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %x = load i32, ptr addrspace(11) %own
  %high = call i32 @llvm.spv.firstbituhigh.i32(i32 %x)
  %wide = zext i32 %x to i64
  %moved = shl i64 %wide, 35
  %low = call i32 @llvm.spv.firstbitlow.i64(i64 %moved)
  %dot = call i32 @llvm.spv.dot4add.i8packed(i32 0, i32 %x, i32 3)
  %float = uitofp i32 %x to float
  %unit = call float @llvm.spv.saturate.f32(float %float)
  %sign = call i32 @llvm.spv.sign.f32(float %unit)
  %half = fmul float %float, 0.5
  %rounded = call float @llvm.round(float %half)
  %nearest = fptoui float %rounded to i32
  %first = insertelement <4 x i32> poison, i32 %high, i32 0
  %second = insertelement <4 x i32> %first, i32 %low, i32 1
  %third = insertelement <4 x i32> %second, i32 %dot, i32 2
  %all = insertelement <4 x i32> %third, i32 %nearest, i32 3
  %weighted = call i32 @llvm.spv.sdot.v4i32(<4 x i32> %all, <4 x i32> <i32 1, i32 10, i32 1000, i32 100000>)
  %result = add i32 %weighted, %sign
  store i32 %result, ptr addrspace(11) %own
  ret void
}
