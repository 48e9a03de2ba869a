; RUN: comber-llc -mcpu=gfx942 -stop-after=infer-address-spaces %s -o -
; Each address of a `memcpy` gets its own space.
; CHECK-NOT: G_ADDRSPACE_CAST
; CHECK: G_MEMCPY{{.*}}addrspace 3{{.*}}addrspace 1
define void @f(ptr addrspace(3) %to, ptr addrspace(1) %from) {
  %flat.to = addrspacecast ptr addrspace(3) %to to ptr
  %flat.from = addrspacecast ptr addrspace(1) %from to ptr
  call void @llvm.memcpy(ptr %flat.to, ptr %flat.from, i64 64, i1 false)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_MEMCPY %0, %1, i64 64 :: (store (s512), align 1, addrspace 3), (load (s512), align 1, addrspace 1)
;     G_RETURN
