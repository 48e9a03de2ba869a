; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; Seven bytes are stored as a word, two bytes and one.
; CHECK: G_STORE
; CHECK: G_STORE
; CHECK: G_STORE
; CHECK-NOT: G_STORE
define void @f(ptr addrspace(1) %p, i56 %x) {
  store i56 %x, ptr addrspace(1) %p, align 4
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
;     G_STORE %3, %2 :: (store (s32), addrspace 1)
;     %5:_(i64) = nuw inbounds G_ADD %2, i64 4
;     G_STORE %4, %5 :: (store (s16), align 4, addrspace 1)
;     %6:_(i32) = G_LSHR %4, i32 16
;     %7:_(i64) = nuw inbounds G_ADD %2, i64 6
;     G_STORE %6, %7 :: (store (s8), align 2, addrspace 1)
;     G_RETURN
