; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -O0 -stop-after=clean-up %s -o -
; A shader is optimised at every level, since it cannot keep a pointer in memory.
; CHECK-NOT: G_FRAME_INDEX
; CHECK: G_STORE
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
  %slot = alloca ptr addrspace(3)
  store ptr addrspace(3) @v, ptr %slot
  %p = load ptr addrspace(3), ptr %slot
  store i32 1, ptr addrspace(3) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE i32 1, p3 @v :: (store (s32), addrspace 3)
;     G_RETURN
