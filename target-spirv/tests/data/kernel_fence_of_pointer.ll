; A runtime can tell the memory of a generic pointer, whatever is accessed through it.
; RUN: 10 20 -> 12 22
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %generic = addrspacecast ptr addrspace(1) %own to ptr addrspace(4)
  call void @add_fence(ptr addrspace(4) %generic)
  ret void
}

define internal void @add_fence(ptr addrspace(4) %place) {
  %word = load i32, ptr addrspace(4) %place
  %fence = call i32 @_Z9get_fencePU3AS4v(ptr addrspace(4) %place)
  %sum = add i32 %word, %fence
  store i32 %sum, ptr addrspace(4) %place
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z9get_fencePU3AS4v(ptr addrspace(4))
