; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A barrier for buffers makes a writable one coherent.
; SHOW: all
; CHECK: Coherent
define void @main() "hlsl.shader"="compute" {
  %buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %buffer, i32 0)
  call void @llvm.spv.device.memory.barrier()
  store float 1.0, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 17
;                OpCapability Shader
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %12
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpDecorate %9 ArrayStride 4
;                OpDecorate %10 Block
;                OpMemberDecorate %10 0 Offset 0
;                OpDecorate %12 Coherent
;                OpDecorate %12 DescriptorSet 0
;                OpDecorate %12 Binding 0
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeInt 32 0
;           %6 = OpConstant %5 1
;           %7 = OpConstant %5 2120
;           %8 = OpTypeFloat 32
;           %9 = OpTypeRuntimeArray %8
;          %10 = OpTypeStruct %9
;          %11 = OpTypePointer StorageBuffer %10
;          %12 = OpVariable %11 StorageBuffer
;          %13 = OpTypePointer StorageBuffer %8
;          %15 = OpConstant %5 0
;          %16 = OpConstant %8 1.0
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;                OpMemoryBarrier %6 %7
;          %14 = OpAccessChain %13 %12 %15 %15
;                OpStore %14 %16
;                OpReturn
;                OpFunctionEnd
