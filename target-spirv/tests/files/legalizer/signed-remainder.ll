; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=legalizer %s -o -
; Vulkan has no remainder of negative numbers.
; CHECK: G_SDIV
; CHECK: G_MUL
; CHECK: G_SUB
; CHECK-NOT: G_SREM
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
  %x = load i32, ptr addrspace(3) @v
  %r = srem i32 100, %x
  store i32 %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_LOAD target("comber.pointer", i32, 3) @v :: (load (s32), addrspace 3)
;     %1:_(i32) = G_SDIV i32 100, %0
;     %2:_(i32) = G_MUL %1, %0
;     %3:_(i32) = G_SUB i32 100, %2
;     G_STORE %3, target("comber.pointer", i32, 3) @v :: (store (s32), addrspace 3)
;     G_RETURN
