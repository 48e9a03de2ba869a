; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A generic pointer from the host points to global memory.
; CHECK: G_ADDRSPACE_CAST
define amdgpu_kernel void @k(ptr %out) {
  store i32 1, ptr %out
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(p0) = G_ADDRSPACE_CAST %0
;     G_STORE i32 1, %1 :: (store (s32))
;     G_RETURN
