; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -denormal-fp-math=preserve-sign %s -o -
; The attribute becomes an execution mode, and the option overrides it.
; SHOW: all
; CHECK: DenormPreserve 32
; CHECK-NOT: DenormPreserve
; CHECK: DenormFlushToZero 32
; CHECK-NOT: DenormPreserve
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" "denormal-fp-math"="ieee,ieee" {
  %a = load float, ptr addrspace(3) @v
  %r = fadd float %a, %a
  store float %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; $ comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 10
;                OpCapability Shader
;                OpCapability DenormPreserve
;                OpCapability SignedZeroInfNanPreserve
;                OpCapability RoundingModeRTE
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %8
;                OpExecutionMode %1 DenormPreserve 32
;                OpExecutionMode %1 SignedZeroInfNanPreserve 32
;                OpExecutionMode %1 RoundingModeRTE 32
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpName %8 "v"
;                OpDecorate %9 NoContraction
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeFloat 32
;           %7 = OpTypePointer Workgroup %5
;           %8 = OpVariable %7 Workgroup
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;           %9 = OpFAdd %5 %6 %6
;                OpStore %8 %9
;                OpReturn
;                OpFunctionEnd
; $ comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -denormal-fp-math=preserve-sign %s -o -
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 10
;                OpCapability Shader
;                OpCapability DenormFlushToZero
;                OpCapability SignedZeroInfNanPreserve
;                OpCapability RoundingModeRTE
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %1 "main" %8
;                OpExecutionMode %1 DenormFlushToZero 32
;                OpExecutionMode %1 SignedZeroInfNanPreserve 32
;                OpExecutionMode %1 RoundingModeRTE 32
;                OpExecutionMode %1 LocalSize 1 1 1
;                OpName %1 "main"
;                OpName %8 "v"
;                OpDecorate %9 NoContraction
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpTypeFloat 32
;           %7 = OpTypePointer Workgroup %5
;           %8 = OpVariable %7 Workgroup
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;           %9 = OpFAdd %5 %6 %6
;                OpStore %8 %9
;                OpReturn
;                OpFunctionEnd
