; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A function of numbers that is `noinline` stays a call, and is not exported.
; SHOW: all
; CHECK-NOT: Linkage
; CHECK: DontInline
; CHECK: OpFunctionCall
@v = addrspace(3) global i32 poison

define i32 @f(i32 %x) noinline {
  %r = mul i32 %x, %x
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
; ; Bound: 15
;                OpCapability Shader
;                OpMemoryModel Logical GLSL450
;                OpEntryPoint GLCompute %2 "main" %13
;                OpExecutionMode %2 LocalSize 1 1 1
;                OpName %1 "f"
;                OpName %5 "x"
;                OpName %2 "main"
;                OpName %13 "v"
;           %3 = OpTypeInt 32 0
;           %4 = OpTypeFunction %3 %3
;           %8 = OpTypeVoid
;           %9 = OpTypeFunction %8
;          %12 = OpTypePointer Workgroup %3
;          %13 = OpVariable %12 Workgroup
;           %1 = OpFunction %3 DontInline %4
;           %5 = OpFunctionParameter %3
;           %6 = OpLabel
;           %7 = OpIMul %3 %5 %5
;                OpReturnValue %7
;                OpFunctionEnd
;           %2 = OpFunction %8 None %9
;          %10 = OpLabel
;          %11 = OpLoad %3 %13
;          %14 = OpFunctionCall %3 %1 %11
;                OpStore %13 %14
;                OpReturn
;                OpFunctionEnd
