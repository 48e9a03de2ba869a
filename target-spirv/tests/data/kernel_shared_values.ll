; Work-group memory starts with its initializer.
; CHECK: OpControlBarrier
; RUN: 0 1 2 3 -> 7 0 9 0
target triple = "spirv64"

@zeros = internal addrspace(3) global [4 x i32] zeroinitializer
@numbers = internal addrspace(3) global [4 x i32] [i32 7, i32 0, i32 9, i32 0]

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @llvm.spv.thread.id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  %zero.at = getelementptr i32, ptr addrspace(3) @zeros, i32 %word
  %number.at = getelementptr i32, ptr addrspace(3) @numbers, i32 %word
  %zero = load i32, ptr addrspace(3) %zero.at
  %number = load i32, ptr addrspace(3) %number.at
  %result = add i32 %zero, %number
  store i32 %result, ptr addrspace(1) %own
  ret void
}
