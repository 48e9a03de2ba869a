; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An array with a variable index stays on the stack.
; CHECK: G_FRAME_INDEX
; CHECK: G_STORE
; CHECK: G_LOAD
define i32 @f(i32 %i) {
  %v = alloca [4 x i32], addrspace(5)
  store i32 1, ptr addrspace(5) %v
  %at = getelementptr i32, ptr addrspace(5) %v, i32 %i
  %r = load i32, ptr addrspace(5) %at
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(p5) = G_FRAME_INDEX %stack.0
;     G_STORE i32 1, %1 :: (store (s32), addrspace 5)
;     %2:_(i32) = G_SHL %0, i32 2
;     %3:_(p5) = G_PTR_ADD %1, %2
;     %4:_(i32) = G_LOAD %3 :: (load (s32), addrspace 5)
;     G_RETURN %4
