; RUN: comber-llc -mtriple=spirv64 %s -o -
; A float that is not normal is printed in hexadecimal.
; SHOW: all
; CHECK: 0x1.0p+128
; CHECK: 0x1.0p-149
define spir_kernel void @k(ptr addrspace(1) %p) {
  store volatile float 0x7FF0000000000000, ptr addrspace(1) %p
  store volatile float 0x36A0000000000000, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; ; SPIR-V
; ; Version: 1.4
; ; Bound: 10
;                OpCapability Addresses
;                OpCapability Kernel
;                OpMemoryModel Physical64 OpenCL
;                OpEntryPoint Kernel %1 "k"
;                OpExecutionMode %1 ContractionOff
;                OpName %1 "k"
;                OpName %6 "p"
;           %2 = OpTypeVoid
;           %3 = OpTypeFloat 32
;           %4 = OpTypePointer CrossWorkgroup %3
;           %5 = OpTypeFunction %2 %4
;           %8 = OpConstant %3 0x1.0p+128
;           %9 = OpConstant %3 0x1.0p-149
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpLabel
;                OpStore %6 %8 Volatile|Aligned 4
;                OpStore %6 %9 Volatile|Aligned 4
;                OpReturn
;                OpFunctionEnd
