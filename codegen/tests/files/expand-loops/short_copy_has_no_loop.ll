; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; A short `memmove` reads everything before it writes.
; CHECK-NOT: G_BR
; CHECK: G_LOAD
; CHECK: G_LOAD
; CHECK: G_STORE
; CHECK: G_STORE
; CHECK-NOT: G_BR
define void @f(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  call void @llvm.memmove(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 20, i1 false)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(p1) = nuw inbounds G_PTR_ADD %1, i64 0
;     %3:_(<16 x i8>) = G_LOAD %2 :: (load (s128), align 1, addrspace 1)
;     %4:_(p1) = nuw inbounds G_PTR_ADD %1, i64 16
;     %5:_(<4 x i8>) = G_LOAD %4 :: (load (s32), align 1, addrspace 1)
;     %6:_(p1) = nuw inbounds G_PTR_ADD %0, i64 0
;     G_STORE %3, %6 :: (store (s128), align 1, addrspace 1)
;     %7:_(p1) = nuw inbounds G_PTR_ADD %0, i64 16
;     G_STORE %5, %7 :: (store (s32), align 1, addrspace 1)
;     G_RETURN
