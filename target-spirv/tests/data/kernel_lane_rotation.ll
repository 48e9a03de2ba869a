; A rotation of lanes is a shuffle.
; CHECK: OpGroupNonUniformShuffle
; RUN: 1 2 3 4 -> 2 3 4 1
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  %next = call i32 @_Z26sub_group_clustered_rotatejij(i32 %word, i32 1, i32 4)
  store i32 %next, ptr addrspace(1) %own
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z26sub_group_clustered_rotatejij(i32, i32, i32)
