; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-lower-logical-pointers %s -o -
; A pointer that may be in either of two variables branches at its access.
; CHECK: G_SWITCH
; CHECK: G_STORE
; CHECK: G_STORE
@v = addrspace(3) global i32 poison
@a = addrspace(3) global i32 poison
@b = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
  %c = load i1, ptr addrspace(3) @v
  %p = select i1 %c, ptr addrspace(3) @a, ptr addrspace(3) @b
  store i32 1, ptr addrspace(3) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2, %bb.3
;     %0:_(p3) = G_INTRINSIC intrinsic(@OpAccessChain), target("comber.pointer", [4 x i8], 3) @v, i32 0
;     %1:_(i8) = G_LOAD %0 :: (load (s8), addrspace 3)
;     %2:_(i1) = G_TRUNC %1
;     %3:_(i1) = COPY %2
;     %4:_(i32) = G_SELECT %3, i32 2, i32 3
;     G_SWITCH %4, %bb.2, i32 3, %bb.3
;   bb.1:
;     G_RETURN
;   bb.2:
;     successors: %bb.1
;     G_STORE i32 1, target("comber.pointer", i32, 3) @a :: (store (s32), addrspace 3)
;     G_BR %bb.1
;   bb.3:
;     successors: %bb.1
;     G_STORE i32 1, target("comber.pointer", i32, 3) @b :: (store (s32), addrspace 3)
;     G_BR %bb.1
