; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A hint is dropped.
; CHECK: bb.0:
; CHECK-NOT: G_INTRINSIC
; CHECK-NOT: G_CALL
; CHECK: G_RETURN
define void @f(i1 %c) {
  call void @llvm.assume(i1 %c)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN
