; RUN: comber-llc -mtriple=spirv64 %s -o -
; RUN: comber-llc -mtriple=spirv64 -fp-contract=off %s -o -
; `llvm.fmuladd` is fused, unless the option forbids it.
; CHECK: fma
; CHECK: OpFMul
; CHECK: OpFAdd
; CHECK-NOT: fma
define spir_kernel void @k(ptr addrspace(1) %p, float %a) {
  %r = call float @llvm.fmuladd(float %a, float %a, float %a)
  store float %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; $ comber-llc -mtriple=spirv64 %s -o -
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpFunctionParameter %3
;           %8 = OpLabel
;          %10 = OpExtInst %3 %9 fma %7 %7 %7
;                OpStore %6 %10 Aligned 4
;                OpReturn
; $ comber-llc -mtriple=spirv64 -fp-contract=off %s -o -
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpFunctionParameter %3
;           %8 = OpLabel
;           %9 = OpFMul %3 %7 %7
;          %10 = OpFAdd %3 %9 %7
;                OpStore %6 %10 Aligned 4
;                OpReturn
