; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; An object whose address is stored stays on the stack.
; CHECK: G_FRAME_INDEX
; CHECK: G_LOAD
define i32 @f(ptr %p) {
  %v = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %v
  store ptr addrspace(5) %v, ptr %p
  %r = load i32, ptr addrspace(5) %v
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(p5) = G_FRAME_INDEX %stack.0
;     G_STORE i32 1, %1 :: (store (s32), addrspace 5)
;     G_STORE %1, %0 :: (store (s32))
;     %2:_(i32) = G_LOAD %1 :: (load (s32), addrspace 5)
;     G_RETURN %2
