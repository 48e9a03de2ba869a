; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; An `alloca` in the generic address space is made on the stack and cast.
; CHECK: (p5) = G_FRAME_INDEX
; CHECK: G_ADDRSPACE_CAST
define ptr @f() {
  %a = alloca i32
  ret ptr %a
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(p5) = G_FRAME_INDEX %stack.0
;     %1:_(p0) = G_ADDRSPACE_CAST %0
;     G_RETURN %1
