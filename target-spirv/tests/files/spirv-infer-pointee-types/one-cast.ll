; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-infer-pointee-types %s -o -
; One cast serves every use that wants another pointee.
; CHECK: OpBitcast
; CHECK-NOT: OpBitcast
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  store volatile i32 %x, ptr addrspace(1) %p
  store volatile float 1.0, ptr addrspace(1) %p
  store volatile float 2.0, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(target("comber.pointer", f32, 1)) = G_INTRINSIC intrinsic(@OpBitcast), %0
;     G_STORE %1, %0 :: (volatile store (s32), addrspace 1)
;     G_STORE f32 0x3f800000, %2 :: (volatile store (s32), addrspace 1)
;     G_STORE f32 0x40000000, %2 :: (volatile store (s32), addrspace 1)
;     G_RETURN
