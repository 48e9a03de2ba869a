; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -fp-contract=off %s -o -
; `llvm.fmuladd` is fused, unless the option forbids it.
; CHECK: Fma
; CHECK: OpFMul
; CHECK: OpFAdd
; CHECK-NOT: Fma
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" {
  %a = load float, ptr addrspace(3) @v
  %r = call float @llvm.fmuladd(float %a, float %a, float %a)
  store float %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; $ comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;          %10 = OpExtInst %5 %9 Fma %6 %6 %6
;                OpStore %8 %10
;                OpReturn
; $ comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -fp-contract=off %s -o -
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;           %9 = OpFMul %5 %6 %6
;          %10 = OpFAdd %5 %9 %6
;                OpStore %8 %10
;                OpReturn
