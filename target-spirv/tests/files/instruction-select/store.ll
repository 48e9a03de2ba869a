; RUN: comber-llc -mtriple=spirv64 %s -o -
; A store keeps its alignment.
; CHECK: OpStore {{.*}} Aligned 4
define spir_kernel void @k(ptr addrspace(1) %out) {
  store i32 42, ptr addrspace(1) %out, align 4
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpLabel
;                OpStore %6 %8 Aligned 4
;                OpReturn
