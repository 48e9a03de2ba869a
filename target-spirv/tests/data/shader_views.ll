; A buffer is declared once for each type that it is accessed as. The entry point may be internal.
; CHECK: OpCapability StorageBuffer16BitAccess
; CHECK: Aliased
; CHECK: OpAtomicIAdd
; RUN: 65536 131073 0 4294901760 -> 65537 131075 0 4294967295
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define internal void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %x = load i32, ptr addrspace(11) %own
  %high.address = getelementptr i8, ptr addrspace(11) %own, i64 2
  %high = load i16, ptr addrspace(11) %high.address, align 1
  %addend = zext i16 %high to i32
  %old = atomicrmw add ptr addrspace(11) %own, i32 %addend seq_cst
  ret void
}
