; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An object that is written as two words can be read as one `i64`.
; CHECK-NOT: G_FRAME_INDEX
; CHECK: G_SHL
; CHECK: G_OR
define i64 @f(i32 %low, i32 %high) {
  %v = alloca i64, addrspace(5)
  store i32 %low, ptr addrspace(5) %v
  %second = getelementptr i32, ptr addrspace(5) %v, i32 1
  store i32 %high, ptr addrspace(5) %second
  %r = load i64, ptr addrspace(5) %v
  ret i64 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i64) = G_ZEXT %0
;     %3:_(i64) = G_ZEXT %1
;     %4:_(i64) = nuw G_SHL %3, i64 32
;     %5:_(i64) = disjoint G_OR %2, %4
;     G_RETURN %5
