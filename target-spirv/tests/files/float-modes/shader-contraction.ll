; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -fp-contract=fast %s -o -
; Floats are contracted only if an option allows it.
; SHOW: all
; CHECK: NoContraction
; CHECK: OpFunctionEnd
; CHECK-NOT: NoContraction
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" {
  %a = load float, ptr addrspace(3) @v
  %m = fmul float %a, %a
  %r = fadd float %m, %a
  store float %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; $ comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 11
;                OpCapability Shader
;                OpCapability SignedZeroInfNanPreserve
;                OpCapability RoundingModeRTE
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %8
;                OpExecutionMode %1 SignedZeroInfNanPreserve 32
;                OpExecutionMode %1 RoundingModeRTE 32
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpName %8 "v"
;                OpDecorate %9 NoContraction
;                OpDecorate %10 NoContraction
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeFloat 32
;           %7 = OpTypePointer Workgroup %5
;           %8 = OpVariable %7 Workgroup
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;           %9 = OpFMul %5 %6 %6
;          %10 = OpFAdd %5 %9 %6
;                OpStore %8 %10
;                OpReturn
;                OpFunctionEnd
; $ comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -fp-contract=fast %s -o -
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 11
;                OpCapability Shader
;                OpCapability SignedZeroInfNanPreserve
;                OpCapability RoundingModeRTE
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %8
;                OpExecutionMode %1 SignedZeroInfNanPreserve 32
;                OpExecutionMode %1 RoundingModeRTE 32
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpName %8 "v"
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeFloat 32
;           %7 = OpTypePointer Workgroup %5
;           %8 = OpVariable %7 Workgroup
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;           %9 = OpFMul %5 %6 %6
;          %10 = OpFAdd %5 %9 %6
;                OpStore %8 %10
;                OpReturn
;                OpFunctionEnd
