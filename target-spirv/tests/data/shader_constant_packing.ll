; What follows a vector of three is in the last word of its row. A short is shifted out of its word.
; CHECK: OpConstant %5 3
; CHECK: OpConstant %5 16
; CHECK: OpShiftRightLogical
; CHECK-NOT: 16BitAccess
target triple = "spirv1.6-unknown-vulkan1.3-compute"

%Members = type <{ <3 x float>, i16, i16 }>
@buffer = global target("spirv.VulkanBuffer", %Members, 2, 0) poison
@direction = external addrspace(12) global <3 x float>
@low = external addrspace(12) global i16
@high = external addrspace(12) global i16
@result = addrspace(3) global i16 poison

define void @test() "hlsl.shader"="compute" {
  %handle = call target("spirv.VulkanBuffer", %Members, 2, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  store target("spirv.VulkanBuffer", %Members, 2, 0) %handle, ptr @buffer
  %value = load i16, ptr addrspace(12) @high
  store i16 %value, ptr addrspace(3) @result
  ret void
}

!hlsl.cbs = !{!0}
!0 = !{ptr @buffer, ptr addrspace(12) @direction, ptr addrspace(12) @low, ptr addrspace(12) @high}
