; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A callee's stack object lives from the call to the return.
; CHECK: G_LIFETIME_START %stack.0
; CHECK: G_STORE
; CHECK: G_LIFETIME_END %stack.0
define internal void @callee() {
  %v = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %v
  ret void
}

define void @f() {
  call void @callee()
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     %0:_(p5) = G_FRAME_INDEX %stack.0
;     G_LIFETIME_START %stack.0
;     G_STORE i32 0, %0 :: (volatile store (s32), addrspace 5)
;     G_BR %bb.1
;   bb.1:
;     G_LIFETIME_END %stack.0
;     G_RETURN
