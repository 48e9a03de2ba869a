; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-kernel-arguments %s -o -
; A pointer after a byte starts at the next multiple of eight.
; CHECK: @kernarg.segment.ptr
; CHECK: G_PTR_ADD {{.*}}8
define amdgpu_kernel void @k(i8 %byte, ptr addrspace(1) %out) {
  store i8 %byte, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(p4) = G_INTRINSIC intrinsic(@kernarg.segment.ptr)
;     %1:_(p4) = nuw inbounds G_PTR_ADD %0, i64 0
;     %2:_(i8) = G_LOAD %1 :: (dereferenceable invariant load (s8), align 16, addrspace 4)
;     %3:_(p4) = nuw inbounds G_PTR_ADD %0, i64 8
;     %4:_(p1) = G_LOAD %3 :: (dereferenceable invariant load (s64), addrspace 4)
;     G_STORE %2, %4 :: (store (s8), addrspace 1)
;     G_RETURN
