; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-kernel-arguments %s -o -
; The hidden arguments are found in the same segment as the explicit ones.
; CHECK: @kernarg.segment.ptr
; CHECK-NOT: @implicitarg.ptr
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %hidden
  store i32 %count, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(p4) = G_INTRINSIC intrinsic(@kernarg.segment.ptr)
;     %1:_(p4) = nuw inbounds G_PTR_ADD %0, i64 0
;     %2:_(p1) = G_LOAD %1 :: (dereferenceable invariant load (s64), align 16, addrspace 4)
;     %3:_(p4) = nuw inbounds G_PTR_ADD %0, i64 8
;     %4:_(p4) = COPY %3
;     %5:_(i32) = G_LOAD %4 :: (invariant load (s32), addrspace 4)
;     G_STORE %5, %2 :: (store (s32), addrspace 1)
;     G_RETURN
