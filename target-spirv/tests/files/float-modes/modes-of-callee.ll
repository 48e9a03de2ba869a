; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; An entry point has the modes that its callees need.
; SHOW: all
; CHECK: SignedZeroInfNanPreserve 32
; CHECK: OpFunctionCall
@v = addrspace(3) global i32 poison

define internal i32 @f(i32 %x) noinline {
  %a = bitcast i32 %x to float
  %s = fadd float %a, %a
  %r = bitcast float %s to i32
  ret i32 %r
}

define void @main() "hlsl.shader"="compute" {
  %x = load i32, ptr addrspace(3) @v
  %r = call i32 @f(i32 %x)
  store i32 %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.6
; ; Bound: 18
;                OpCapability Shader
;                OpCapability SignedZeroInfNanPreserve
;                OpCapability RoundingModeRTE
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %2 "main" %16
;                OpExecutionMode %2 SignedZeroInfNanPreserve 32
;                OpExecutionMode %2 RoundingModeRTE 32
;                OpExecutionMode %2 LocalSize 1 1 1
;                OpName %1 "f"
;                OpName %5 "x"
;                OpName %2 "main"
;                OpName %16 "v"
;                OpDecorate %9 NoContraction
;           %3 = OpTypeInt 32 0
;           %4 = OpTypeFunction %3 %3
;           %7 = OpTypeFloat 32
;          %11 = OpTypeVoid
;          %12 = OpTypeFunction %11
;          %15 = OpTypePointer Workgroup %3
;          %16 = OpVariable %15 Workgroup
;           %1 = OpFunction %3 DontInline %4
;           %5 = OpFunctionParameter %3
;           %6 = OpLabel
;           %8 = OpBitcast %7 %5
;           %9 = OpFAdd %7 %8 %8
;          %10 = OpBitcast %3 %9
;                OpReturnValue %10
;                OpFunctionEnd
;           %2 = OpFunction %11 None %12
;          %13 = OpLabel
;          %14 = OpLoad %3 %16
;          %17 = OpFunctionCall %3 %1 %14
;                OpStore %16 %17
;                OpReturn
;                OpFunctionEnd
