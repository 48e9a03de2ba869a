; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; An operation that may meet a NaN or an infinity asks for them to be kept.
; SHOW: all
; CHECK: SignedZeroInfNanPreserve 32
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" {
  %a = load float, ptr addrspace(3) @v
  %r = fadd afn float %a, %a
  store float %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 10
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
