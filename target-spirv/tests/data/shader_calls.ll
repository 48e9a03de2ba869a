; Calls stay: with two returns, a struct, an odd integer, a constant table, and a buffer that the callee binds itself.
; A word becomes 1 if it is zero, and else its square plus an entry of the table.
; CHECK: OpFunctionCall
; CHECK-NOT: Linkage
; RUN: 0 1 2 7 -> 1 21 34 89
target triple = "spirv1.6-unknown-vulkan1.3-compute"

@table = internal addrspace(10) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]

define internal { i32, i32 } @terms(i32 %word, i2 %index) noinline {
  %is_zero = icmp eq i32 %word, 0
  br i1 %is_zero, label %early, label %late
early:
  ret { i32, i32 } { i32 0, i32 1 }
late:
  %wide = zext i2 %index to i32
  %address = getelementptr i32, ptr addrspace(10) @table, i32 %wide
  %entry = load i32, ptr addrspace(10) %address
  %square = mul i32 %word, %word
  %first = insertvalue { i32, i32 } poison, i32 %square, 0
  %both = insertvalue { i32, i32 } %first, i32 %entry, 1
  ret { i32, i32 } %both
}

define void @update() noinline {
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %p
  %index = trunc i32 %word to i2
  %terms = call { i32, i32 } @terms(i32 %word, i2 %index)
  %square = extractvalue { i32, i32 } %terms, 0
  %entry = extractvalue { i32, i32 } %terms, 1
  %sum = add i32 %square, %entry
  store i32 %sum, ptr addrspace(11) %p
  ret void
}

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  call void @update()
  ret void
}
