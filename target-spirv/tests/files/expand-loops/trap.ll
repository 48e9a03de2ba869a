; RUN: comber-llc -mtriple=spirv64 -stop-after=expand-loops %s -o -
; A trap ends the work-item, and what follows it is gone.
; CHECK-NOT: G_TRAP
; CHECK: G_RET
; CHECK-NOT: G_STORE
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  call void @llvm.trap()
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN
