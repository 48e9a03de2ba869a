; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-annotate-accesses %s -o -
; Nothing writes what a `noalias` parameter points to, unless it is through that parameter.
; CHECK: G_LOAD {{.*}}invariant
define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  %x = load i32, ptr addrspace(1) %in
  store volatile i32 %x, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE i32 1, %1 :: (store (s32), addrspace 1)
;     %2:_(i32) = G_LOAD %0 :: (invariant load (s32), addrspace 1 /* comber: parameter 0 */)
;     G_STORE %2, %1 :: (volatile store (s32), addrspace 1)
;     G_RETURN
