; RUN: comber-llc -mtriple=spirv64 %s -o -
; A name that only starts like a builtin is imported.
; SHOW: all
; CHECK: €€v" Import
declare void @"_Z12v_rte_€€v"()

define spir_kernel void @k() {
  call void @"_Z12v_rte_€€v"()
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.4
; ; Bound: 7
;                OpCapability Addresses
;                OpCapability Linkage
;                OpCapability Kernel
;                OpMemoryModel Physical64 OpenCL
;                OpEntryPoint Kernel %1 "k"
;                OpExecutionMode %1 ContractionOff
;                OpName %1 "k"
;                OpName %5 "_Z12v_rte_€€v"
;                OpDecorate %5 LinkageAttributes "_Z12v_rte_€€v" Import
;           %2 = OpTypeVoid
;           %3 = OpTypeFunction %2
;           %5 = OpFunction %2 None %3
;                OpFunctionEnd
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpFunctionCall %2 %5
;                OpReturn
;                OpFunctionEnd
