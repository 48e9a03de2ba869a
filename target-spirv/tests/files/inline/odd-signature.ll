; RUN: comber-llc -mtriple=spirv64 %s -o -
; A kernel inlines a function whose signature SPIR-V cannot express.
; CHECK-NOT: OpFunctionCall
define internal i32 @narrow(i128 %w) noinline {
  %r = trunc i128 %w to i32
  ret i32 %r
}

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %w = zext i32 %x to i128
  %r = call i32 @narrow(i128 %w)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpFunctionParameter %3
;           %8 = OpLabel
;          %11 = OpUConvert %10 %7
;          %12 = OpUConvert %3 %11
;                OpBranch %9
;           %9 = OpLabel
;          %13 = OpPhi %3 %12 %8
;                OpStore %6 %13 Aligned 4
;                OpReturn
