; A denormal operand counts as zero where the function says so, also in an expansion.
; CHECK-NOT: DenormFlushToZero
; RUN: 1 1065353216 -> 0 1082130432
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %words) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %item = call i64 @llvm.spv.thread.id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  %float = bitcast i32 %word to float
  %third = fdiv float %float, 0x3FD5555560000000
  %sum = fadd float %third, %float
  %result = bitcast float %sum to i32
  store i32 %result, ptr addrspace(1) %own
  ret void
}
