; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A reduction combines the elements in order.
; CHECK: G_ADD %1, %2
define i32 @f(<2 x i32> %v) {
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_EXTRACT_VECTOR_ELT %0, i32 0
;     %2:_(i32) = G_EXTRACT_VECTOR_ELT %0, i32 1
;     %3:_(i32) = G_ADD %1, %2
;     G_RETURN %3
