; RUN: comber-llc -mtriple=spirv64 -stop-after=legalizer %s -o -
; A funnel shift of one value with itself is a rotation.
; CHECK: OpenCL.rotate
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = call i32 @llvm.fshl(i32 %x, i32 %x, i32 %x)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_INTRINSIC intrinsic(@OpenCL.rotate), %1, %1
;     G_STORE %2, %0 :: (store (s32), addrspace 1)
;     G_RETURN
