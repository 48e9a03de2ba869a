; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; Objects that are never live at once become one.
; CHECK: %stack.0
; CHECK: %stack.0
; CHECK-NOT: %stack.1
define void @f() {
  %small = alloca i32, align 16, addrspace(5)
  %large = alloca [8 x i32], addrspace(5)
  call void @llvm.lifetime.start(ptr addrspace(5) %small)
  store volatile i32 0, ptr addrspace(5) %small
  call void @llvm.lifetime.end(ptr addrspace(5) %small)
  call void @llvm.lifetime.start(ptr addrspace(5) %large)
  store volatile i32 0, ptr addrspace(5) %large
  call void @llvm.lifetime.end(ptr addrspace(5) %large)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(p5) = G_FRAME_INDEX %stack.0
;     %1:_(p5) = G_FRAME_INDEX %stack.0
;     G_STORE i32 0, %0 :: (volatile store (s32), addrspace 5)
;     G_STORE i32 0, %1 :: (volatile store (s32), addrspace 5)
;     G_RETURN
