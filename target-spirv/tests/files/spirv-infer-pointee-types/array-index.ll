; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-infer-pointee-types %s -o -
; A pointer to what is stored through it needs no cast.
; CHECK-NOT: OpBitcast
; CHECK: OpInBoundsPtrAccessChain
; CHECK-NOT: OpBitcast
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i64 3
  store i32 %x, ptr addrspace(1) %q
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(target("comber.pointer", i32, 1)) = inbounds G_INTRINSIC intrinsic(@OpInBoundsPtrAccessChain), %0, i64 3
;     G_STORE %1, %2 :: (store (s32), addrspace 1)
;     G_RETURN
