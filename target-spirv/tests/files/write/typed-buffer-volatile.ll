; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A volatile access makes its buffer coherent and volatile.
; SHOW: all
; CHECK: Coherent
; CHECK: OpDecorate {{.*}} Volatile
define void @main() "hlsl.shader"="compute" {
  %buffer = call target("spirv.Image", float, 5, 2, 0, 0, 2, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 2, 1) %buffer, i32 0)
  %v = load volatile float, ptr addrspace(11) %p
  store float 1.0, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 19
;                OpCapability Shader
;                OpCapability ImageBuffer
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %8
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpDecorate %8 Coherent
;                OpDecorate %8 Volatile
;                OpDecorate %8 DescriptorSet 0
;                OpDecorate %8 Binding 0
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeFloat 32
;           %6 = OpTypeImage %5 Buffer 2 0 0 2 Rgba32f
;           %7 = OpTypePointer UniformConstant %6
;           %8 = OpVariable %7 UniformConstant
;           %9 = OpTypeInt 32 0
;          %10 = OpConstant %9 0
;          %13 = OpTypeVector %5 4
;          %17 = OpConstant %5 1.0
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;          %12 = OpLoad %6 %8
;          %11 = OpImageRead %13 %12 %10
;          %15 = OpLoad %6 %8
;          %14 = OpImageRead %13 %15 %10
;          %16 = OpCompositeInsert %13 %17 %14 0
;          %18 = OpLoad %6 %8
;                OpImageWrite %18 %10 %16
;                OpReturn
;                OpFunctionEnd
