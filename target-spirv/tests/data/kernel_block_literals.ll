; The literal of a block holds a number for the address of its body, on the stack and as a global.
; RUN: 1 2 -> 2 4
target triple = "spirv64"

@literal = internal addrspace(1) constant { i32, ptr addrspace(4) } { i32 16, ptr addrspace(4) addrspacecast (ptr @__test_block_invoke to ptr addrspace(4)) }

define spir_kernel void @test(ptr addrspace(1) %words) {
  %local = alloca { ptr addrspace(4), i32 }
  store ptr addrspace(4) addrspacecast (ptr @__test_block_invoke to ptr addrspace(4)), ptr %local
  %item = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  call void @__test_block_invoke(ptr %local, ptr addrspace(1) @literal, ptr addrspace(1) %own)
  ret void
}

define internal void @__test_block_invoke(ptr %local, ptr addrspace(1) %global, ptr addrspace(1) %own) {
  %word = load i32, ptr addrspace(1) %own
  %twice = shl i32 %word, 1
  store i32 %twice, ptr addrspace(1) %own
  ret void
}

declare i64 @_Z13get_global_idj(i32)
