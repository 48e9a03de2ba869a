; Weak definitions give way to others, and decorations name and describe globals and parameters.
; CHECK: OpExtension "SPV_KHR_linkonce_odr"
; CHECK: "twice" LinkOnceODR
; CHECK: Alignment 64
; CHECK: "renamed" Export
; CHECK: Volatile|Aligned
; RUN: 1 2 -> 7 9
target triple = "spirv64"

@five = internal addrspace(1) global i32 5, !spirv.Decorations !{!{i32 44, i32 64}, !{i32 41, !"renamed", i32 0}}

define linkonce_odr i32 @twice(i32 %value) noinline {
  %double = shl i32 %value, 1
  ret i32 %double
}

define spir_kernel void @test(ptr addrspace(1) %words) !spirv.ParameterDecorations !{!{!{i32 21}, !{i32 19}}} {
  %item = call i64 @llvm.spv.thread.id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  %double = call i32 @twice(i32 %word)
  %five = load i32, ptr addrspace(1) @five
  %result = add i32 %double, %five
  store i32 %result, ptr addrspace(1) %own
  ret void
}
