; RUN: not comber-llc -mcpu=gfx942 -filetype=hsaco %s -o -
; A linked code object cannot call a function that has no body.
; CHECK: the function `f` has no body in any input
declare void @f()

define amdgpu_kernel void @k() {
  call void @f()
  ret void
}

; OUTPUT:
; undefined_function.ll:4:14: error: the function `f` has no body in any input
