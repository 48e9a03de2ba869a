; A pointer that is in shared memory or on the stack, a struct that is copied, and a callee that takes a pointer.
; CHECK: Workgroup
; CHECK: OpControlBarrier
; CHECK: OpSwitch
; CHECK-NOT: VariablePointers
; CHECK-NOT: Int8
; CHECK-NOT: OpFunctionCall
; RUN: 0 1 2 3 -> 5 101 7 103
target triple = "spirv1.6-unknown-vulkan1.3-compute"

@shared = internal addrspace(3) global [4 x i32] poison
@numbers = internal addrspace(10) constant { i32, [3 x i32] } { i32 5, [3 x i32] [i32 6, i32 7, i32 8] }

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %copy = alloca { i32, [3 x i32] }
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %x = load i32, ptr addrspace(11) %own
  call void @llvm.memcpy(ptr align 4 %copy, ptr addrspace(10) align 4 @numbers, i64 16, i1 false)
  %slot = getelementptr i32, ptr addrspace(3) @shared, i32 %item
  %raised = add i32 %x, 100
  store i32 %raised, ptr addrspace(3) %slot
  call void @llvm.spv.group.memory.barrier.with.group.sync()
  %is_odd = trunc i32 %x to i1
  %in_group = addrspacecast ptr addrspace(3) @shared to ptr
  %chosen = select i1 %is_odd, ptr %in_group, ptr %copy
  %result = call i32 @element(ptr %chosen, i32 %x)
  store i32 %result, ptr addrspace(11) %own
  ret void
}

define internal i32 @element(ptr %array, i32 %index) noinline {
  %address = getelementptr i32, ptr %array, i32 %index
  %value = load i32, ptr %address
  ret i32 %value
}
