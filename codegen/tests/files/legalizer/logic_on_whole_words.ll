; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; Logic on four bytes is one operation on their word.
; CHECK: G_XOR
; CHECK-NOT: G_XOR
define void @f(ptr addrspace(1) %p) {
  %x = load <4 x i8>, ptr addrspace(1) %p
  %r = xor <4 x i8> %x, splat (i8 3)
  store <4 x i8> %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(i64) = G_MERGE_VALUES %0, %1
;     %3:_(i32) = G_LOAD %2 :: (load (s32), addrspace 1)
;     %4:_(i32) = G_XOR %3, i32 50529027
;     G_STORE %4, %2 :: (store (s32), addrspace 1)
;     G_RETURN
