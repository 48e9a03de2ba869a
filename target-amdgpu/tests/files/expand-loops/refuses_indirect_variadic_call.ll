; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An indirect call of a variadic function is refused.
; CHECK: an indirect call of a variadic function is not supported
define amdgpu_kernel void @k(ptr %pointer) {
  call void (i32, ...) %pointer(i32 1, i32 2)
  ret void
}

; OUTPUT:
; refuses_indirect_variadic_call.ll:5:24: error: an indirect call of a variadic function is not supported
