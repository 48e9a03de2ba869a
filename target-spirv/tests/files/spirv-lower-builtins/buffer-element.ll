; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-lower-builtins %s -o -
; An element of a buffer is at an offset from its start.
; CHECK: BufferHandle
; CHECK: BufferAddress
; CHECK: G_PTR_ADD
define void @main() "hlsl.shader"="compute" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 3)
  store i32 1, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(p11) = G_INTRINSIC intrinsic(@BufferHandle), 0, 11, 1, 0, i32 0, i32 0, i32 1, i32 0
;     %1:_(i64) = G_ZEXT i32 3
;     %2:_(i64) = G_MUL %1, i64 4
;     %3:_(p11) = G_INTRINSIC intrinsic(@BufferAddress), %0
;     %4:_(p11) = G_PTR_ADD %3, %2
;     G_STORE i32 1, %4 :: (store (s32), addrspace 11)
;     G_RETURN
