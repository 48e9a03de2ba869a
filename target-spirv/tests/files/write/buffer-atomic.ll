; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; An atomic makes its buffer coherent.
; SHOW: all
; CHECK: Coherent
define void @main() "hlsl.shader"="compute" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 0)
  %old = atomicrmw add ptr addrspace(11) %p, i32 1 monotonic
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 15
;                OpCapability Shader
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %9
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpDecorate %6 ArrayStride 4
;                OpDecorate %7 Block
;                OpMemberDecorate %7 0 Offset 0
;                OpDecorate %9 Coherent
;                OpDecorate %9 DescriptorSet 0
;                OpDecorate %9 Binding 0
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeInt 32 0
;           %6 = OpTypeRuntimeArray %5
;           %7 = OpTypeStruct %6
;           %8 = OpTypePointer StorageBuffer %7
;           %9 = OpVariable %8 StorageBuffer
;          %10 = OpTypePointer StorageBuffer %5
;          %12 = OpConstant %5 0
;          %14 = OpConstant %5 1
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;          %11 = OpAccessChain %10 %9 %12 %12
;          %13 = OpAtomicIAdd %5 %11 %14 %12 %14
;                OpReturn
;                OpFunctionEnd
