; RUN: comber-llc -mcpu=gfx942 -stop-after=load-store-vectorizer %s -o -
; Two words side by side are one load.
; CHECK: G_LOAD
; CHECK-NOT: G_LOAD
define i32 @f(ptr addrspace(1) %p) {
  %next = getelementptr i8, ptr addrspace(1) %p, i64 4
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %next
  %sum = add i32 %a, %b
  ret i32 %sum
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i64) = G_MERGE_VALUES %0, %1
;     %3:_(i64) = G_ADD %2, i64 4
;     %4:_(i64) = G_LOAD %2 :: (load (s64), align 4, addrspace 1)
;     %5:_(i32) = G_EXTRACT %4, 0
;     %6:_(i32) = G_EXTRACT %4, 32
;     %7:_(i32) = G_ADD %5, %6
;     G_RETURN %7
