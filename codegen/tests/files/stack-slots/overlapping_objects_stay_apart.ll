; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; The second object starts before the first has ended.
; CHECK: %stack.0
; CHECK: %stack.1
define void @f() {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  call void @llvm.lifetime.start(ptr addrspace(5) %a)
  store volatile i32 0, ptr addrspace(5) %a
  call void @llvm.lifetime.start(ptr addrspace(5) %b)
  call void @llvm.lifetime.end(ptr addrspace(5) %a)
  store volatile i32 0, ptr addrspace(5) %b
  call void @llvm.lifetime.end(ptr addrspace(5) %b)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(p5) = G_FRAME_INDEX %stack.0
;     %1:_(p5) = G_FRAME_INDEX %stack.1
;     G_STORE i32 0, %0 :: (volatile store (s32), addrspace 5)
;     G_STORE i32 0, %1 :: (volatile store (s32), addrspace 5)
;     G_RETURN
