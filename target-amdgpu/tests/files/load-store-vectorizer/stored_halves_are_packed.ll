; RUN: comber-llc -mcpu=gfx942 -stop-after=load-store-vectorizer %s -o -
; Two halves side by side are packed and stored as one word.
; CHECK: G_PACK
; CHECK: G_STORE
; CHECK-NOT: G_STORE
define void @f(ptr addrspace(1) %p, i16 %a, i16 %b) {
  %next = getelementptr i8, ptr addrspace(1) %p, i64 2
  store i16 %a, ptr addrspace(1) %p, align 4
  store i16 %b, ptr addrspace(1) %next
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i64) = G_MERGE_VALUES %0, %1
;     %3:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 2
;     %4:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 3
;     %5:_(i32) = G_PACK %3, 0, %4, 0
;     G_STORE %5, %2 :: (store (s32), addrspace 1)
;     G_RETURN
