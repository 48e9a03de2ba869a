; RUN: comber-llc -mtriple=spirv64 -stop-after=infer-address-spaces %s -o -
; A store through a generic pointer to global memory becomes a global one.
; CHECK: G_STORE {{.*}}addrspace 1
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %g = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
  store i32 %x, ptr addrspace(4) %g
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE %1, %0 :: (store (s32), addrspace 1)
;     G_RETURN
