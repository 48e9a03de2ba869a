; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; Whether a `cmpxchg` succeeded is a comparison of the old value.
; CHECK: G_ICMP %2, %1, intpred(eq)
define { i32, i1 } @f(ptr %p, i32 %x) {
  %pair = cmpxchg ptr %p, i32 %x, i32 1 seq_cst monotonic
  ret { i32, i1 } %pair
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_ATOMIC_CMPXCHG %0, %1, i32 1 :: (load store seq_cst monotonic (s32))
;     %3:_(i1) = G_ICMP %2, %1, intpred(eq)
;     %4:_({i32, i1}) = G_BUILD_VECTOR %2, %3
;     G_RETURN %4
