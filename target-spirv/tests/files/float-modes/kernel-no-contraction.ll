; RUN: comber-llc -mtriple=spirv64 -fp-contract=fast %s -o -
; The decoration `NoContraction` outweighs the option.
; SHOW: all
; CHECK: ContractionOff
define spir_kernel void @k(ptr addrspace(1) %p, float %a) {
  %m = fmul float %a, %a
  %r = fadd contract float %m, %a, !spirv.Decorations !{!{i32 42}}
  store float %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.4
; ; Bound: 11
;                OpCapability Addresses
;                OpCapability Kernel
;                OpMemoryModel Physical64 OpenCL
;                OpEntryPoint Kernel %1 "k"
;                OpExecutionMode %1 ContractionOff
;                OpName %1 "k"
;                OpName %6 "p"
;                OpName %7 "a"
;           %2 = OpTypeVoid
;           %3 = OpTypeFloat 32
;           %4 = OpTypePointer CrossWorkgroup %3
;           %5 = OpTypeFunction %2 %4 %3
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpFunctionParameter %3
;           %8 = OpLabel
;           %9 = OpFMul %3 %7 %7
;          %10 = OpFAdd %3 %9 %7
;                OpStore %6 %10 Aligned 4
;                OpReturn
;                OpFunctionEnd
