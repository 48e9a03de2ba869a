; A trap two calls deep stops the work-item, though no `unreachable` follows it.
; CHECK-NOT: OpFunctionCall
; CHECK-NOT: Export
; RUN: 1 2 3 4 -> 1 20 3 40
target triple = "spirv64"

define void @check(i32 %word) noinline {
  %is_odd = trunc i32 %word to i1
  br i1 %is_odd, label %stop, label %go
stop:
  call void @raise()
  br label %go
go:
  ret void
}

define internal void @raise() noinline {
  call void @llvm.trap()
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @llvm.spv.thread.id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  call void @check(i32 %word)
  %result = mul i32 %word, 10
  store i32 %result, ptr addrspace(1) %own
  ret void
}
