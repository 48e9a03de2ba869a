; Vulkan has no remainder of negative numbers. Each word becomes (word - 8) % 3 + 2.
; CHECK-NOT: OpSRem
; CHECK-NOT: OpSMod
; RUN: 0 1 2 12 -> 0 1 2 3
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  %signed = sub i32 %word, 8
  %short = trunc i32 %signed to i16
  %pair = insertelement <2 x i16> zeroinitializer, i16 %short, i32 1
  %rests = srem <2 x i16> %pair, splat (i16 3)
  %rest = extractelement <2 x i16> %rests, i32 1
  %wide = sext i16 %rest to i32
  %result = add i32 %wide, 2
  store i32 %result, ptr addrspace(11) %own
  ret void
}
