; RUN: comber-llc -mcpu=gfx942 -stop-after=legalizer %s -o -
; The null pointer of LDS is -1, and must become the generic zero.
; CHECK: @comber.shared.aperture
; CHECK: G_ICMP {{.*}}-1
; CHECK: G_SELECT
define ptr @f(ptr addrspace(3) %p) {
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  ret ptr %flat
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.frame.base)
;     %1:_(i32) = G_ASSERT_ZEXT %0, 17
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.shared.aperture)
;     %4:_(i1) = G_ICMP %2, i32 -1, intpred(ne)
;     %5:_(i32) = G_SELECT %4, %2, i32 0
;     %6:_(i32) = G_SELECT %4, %3, i32 0
;     %7:_(i64) = G_MERGE_VALUES %5, %6
;     %8:_(i32) = G_TRUNC %7
;     %9:_(i32) = G_EXTRACT %7, 32
;     G_RETURN %8, %9
