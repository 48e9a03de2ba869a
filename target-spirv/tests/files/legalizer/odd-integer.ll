; RUN: comber-llc -mtriple=spirv64 -stop-after=legalizer %s -o -
; An `i5` lies in a word, which is masked before a division.
; CHECK: G_AND
; CHECK: G_UDIV
; CHECK-NOT: (i5)
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %n = trunc i32 %x to i5
  %q = udiv i5 %n, 3
  %r = zext i5 %q to i32
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_AND %1, i32 31
;     %3:_(i32) = G_UDIV %2, i32 3
;     %4:_(i32) = G_AND %3, i32 31
;     G_STORE %4, %0 :: (store (s32), addrspace 1)
;     G_RETURN
