; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A fence makes a writable buffer coherent.
; SHOW: all
; CHECK: Coherent
define void @main() "hlsl.shader"="compute" {
  %buffer = call target("spirv.Image", float, 5, 2, 0, 0, 2, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 2, 1) %buffer, i32 0)
  fence syncscope("workgroup") acquire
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
;                OpEntryPoint GLCompute %1 "main" %11
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpDecorate %11 Coherent
;                OpDecorate %11 DescriptorSet 0
;                OpDecorate %11 Binding 0
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeInt 32 0
;           %6 = OpConstant %5 2
;           %7 = OpConstant %5 2370
;           %8 = OpTypeFloat 32
;           %9 = OpTypeImage %8 Buffer 2 0 0 2 Rgba32f
;          %10 = OpTypePointer UniformConstant %9
;          %11 = OpVariable %10 UniformConstant
;          %12 = OpConstant %5 0
;          %15 = OpTypeVector %8 4
;          %17 = OpConstant %8 1.0
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;                OpMemoryBarrier %6 %7
;          %14 = OpLoad %9 %11
;          %13 = OpImageRead %15 %14 %12
;          %16 = OpCompositeInsert %15 %17 %13 0
;          %18 = OpLoad %9 %11
;                OpImageWrite %18 %12 %16
;                OpReturn
;                OpFunctionEnd
