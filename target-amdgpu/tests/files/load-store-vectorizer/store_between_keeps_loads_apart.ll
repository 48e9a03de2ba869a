; RUN: comber-llc -mcpu=gfx942 -stop-after=load-store-vectorizer %s -o -
; The second load cannot move up past a store that may write its word.
; CHECK: G_LOAD
; CHECK: G_STORE
; CHECK: G_LOAD
define i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %next = getelementptr i8, ptr addrspace(1) %p, i64 4
  %a = load i32, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %q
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
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %4:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 3
;     %5:_(i64) = G_MERGE_VALUES %3, %4
;     %6:_(i64) = G_ADD %2, i64 4
;     %7:_(i32) = G_LOAD %2 :: (load (s32), addrspace 1)
;     G_STORE i32 0, %5 :: (store (s32), addrspace 1)
;     %8:_(i32) = G_LOAD %6 :: (load (s32), addrspace 1)
;     %9:_(i32) = G_ADD %7, %8
;     G_RETURN %9
