; A trap two calls deep stops the work-item, though no `unreachable` follows it.
; CHECK-NOT: OpFunctionCall
; CHECK-NOT: Export
; RUN: 1 2 3 4 -> 1 20 3 40
target triple = "spirv1.6-unknown-vulkan1.3-compute"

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

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  call void @check(i32 %word)
  %result = mul i32 %word, 10
  store i32 %result, ptr addrspace(11) %own
  ret void
}
