; Constants in address space 0 point to each other, to themselves and to global memory, and outlive a function.
; RUN: 0 1 2 3 -> 103 104 104 103
target triple = "spirv64"

@first = private constant [2 x i8] c"ab"
@six = internal addrspace(1) global i32 6
@table = private constant { [2 x ptr], ptr, ptr addrspace(1) } { [2 x ptr] [ptr @first, ptr getelementptr (i8, ptr @first, i64 1)], ptr @table, ptr addrspace(1) @six }

define internal ptr @find() noinline {
  %again = load ptr, ptr getelementptr (ptr, ptr @table, i64 2)
  ret ptr %again
}

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @llvm.spv.thread.id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  %table = call ptr @find()
  %high = lshr i32 %word, 1
  %mixed = xor i32 %word, %high
  %which = and i32 %mixed, 1
  %text.at = getelementptr ptr, ptr %table, i32 %which
  %text = load ptr, ptr %text.at
  %letter = load i8, ptr %text
  %six.at.at = getelementptr ptr, ptr %table, i32 3
  %six.at = load ptr addrspace(1), ptr %six.at.at
  %six = load i32, ptr addrspace(1) %six.at
  %wide = zext i8 %letter to i32
  %result = add i32 %wide, %six
  store i32 %result, ptr addrspace(1) %own
  ret void
}
