; RUN: comber-llc -mtriple=spirv64 %s -o -
; Only an index that is no constant needs the dynamic instruction.
; CHECK: OpCompositeInsert
; CHECK: OpVectorExtractDynamic
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x, <4 x i32> %v) {
  %w = insertelement <4 x i32> %v, i32 %x, i32 2
  %r = extractelement <4 x i32> %w, i32 %x
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %6
;           %7 = OpFunctionParameter %4
;           %8 = OpFunctionParameter %3
;           %9 = OpFunctionParameter %5
;          %10 = OpLabel
;          %11 = OpCompositeInsert %5 %8 %9 2
;          %12 = OpVectorExtractDynamic %3 %11 %8
;                OpStore %7 %12 Aligned 4
;                OpReturn
