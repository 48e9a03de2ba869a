; A negative number has a cube, though GLSL's Pow does not take it. Each word becomes (word - 2)^3 + 8.
; CHECK: FAbs
; CHECK: Pow
; RUN: 0 1 2 4 -> 0 7 8 16
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  %float = uitofp i32 %word to float
  %base = fsub float %float, 2.0
  %cube = call afn float @llvm.pow(float %base, float 3.0)
  %raised = fadd float %cube, 8.5
  %result = fptoui float %raised to i32
  store i32 %result, ptr addrspace(11) %own
  ret void
}
