; RUN: comber-llc -mtriple=spirv64 -stop-after=legalizer %s -o -
; An `i128` is added in halves, with a carry.
; CHECK: G_ADD
; CHECK: G_ICMP
; CHECK: G_ADD
; CHECK-NOT: i128
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = load i128, ptr addrspace(1) %p
  %r = add i128 %a, %a
  store i128 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i64) = G_LOAD %0 :: (load (s64), addrspace 1)
;     %3:_(p1) = inbounds G_PTR_ADD %0, i64 8
;     %4:_(i64) = G_LOAD %3 :: (load (s64), addrspace 1)
;     %5:_(i64) = G_OR %2, i64 0
;     %6:_(i64) = G_OR i64 0, %4
;     %7:_(i64) = G_ADD %5, %5
;     %8:_(i1) = G_ICMP %7, %5, intpred(ult)
;     %9:_(i64) = G_ADD %6, %6
;     %10:_(i64) = G_SELECT %8, i64 1, i64 0
;     %11:_(i64) = G_ADD %9, %10
;     %12:_(<2 x i64>) = G_BUILD_VECTOR %7, %11
;     %13:_(i64) = G_EXTRACT_VECTOR_ELT %12, i32 0
;     G_STORE %13, %0 :: (store (s64), addrspace 1)
;     %14:_(p1) = inbounds G_PTR_ADD %0, i64 8
;     %15:_(i64) = G_EXTRACT_VECTOR_ELT %12, i32 1
;     G_STORE %15, %14 :: (store (s64), addrspace 1)
;     G_RETURN
