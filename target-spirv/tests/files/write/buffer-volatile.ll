; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A volatile access makes its buffer coherent and volatile.
; SHOW: all
; CHECK: Coherent
; CHECK: OpDecorate {{.*}} Volatile
define void @main() "hlsl.shader"="compute" {
  %buffer = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %buffer, i32 0)
  %v = load volatile float, ptr addrspace(11) %p
  store float 1.0, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 17
;                OpCapability Shader
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %9
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpDecorate %6 ArrayStride 4
;                OpDecorate %7 Block
;                OpMemberDecorate %7 0 Offset 0
;                OpDecorate %9 Coherent
;                OpDecorate %9 Volatile
;                OpDecorate %9 DescriptorSet 0
;                OpDecorate %9 Binding 0
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeFloat 32
;           %6 = OpTypeRuntimeArray %5
;           %7 = OpTypeStruct %6
;           %8 = OpTypePointer StorageBuffer %7
;           %9 = OpVariable %8 StorageBuffer
;          %10 = OpTypePointer StorageBuffer %5
;          %12 = OpTypeInt 32 0
;          %13 = OpConstant %12 0
;          %16 = OpConstant %5 1.0
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;          %11 = OpAccessChain %10 %9 %13 %13
;          %14 = OpLoad %5 %11 Volatile
;          %15 = OpAccessChain %10 %9 %13 %13
;                OpStore %15 %16
;                OpReturn
;                OpFunctionEnd
