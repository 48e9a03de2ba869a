; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-lower-logical-pointers %s -o -
; An index that was scaled to bytes is found again without a shift.
; CHECK-NOT: G_SHL
; CHECK-NOT: G_ASHR
; CHECK: OpAccessChain
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
  %x = load i32, ptr addrspace(3) @v
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %x)
  store i32 1, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_LOAD target("comber.pointer", i32, 3) @v :: (load (s32), addrspace 3)
;     %1:_(i32) = COPY %0
;     %2:_(target("comber.pointer", target("comber.block", [0 x i32], 11), 11)) = G_INTRINSIC intrinsic(@Binding), 0, 0, 0, 1, 0
;     %3:_(target("comber.pointer", i32, 11)) = G_INTRINSIC intrinsic(@OpAccessChain), %2, i32 0, %1
;     G_STORE i32 1, %3 :: (store (s32), addrspace 11)
;     G_RETURN
