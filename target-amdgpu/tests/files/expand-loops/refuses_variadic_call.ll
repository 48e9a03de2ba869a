; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A call of a variadic function is refused.
; CHECK: a call of the variadic function `f` is not supported
declare void @f(i32, ...)

define amdgpu_kernel void @k(ptr %pointer) {
  call void (i32, ...) @f(i32 1, i32 2)
  ret void
}

; OUTPUT:
; refuses_variadic_call.ll:7:3: error: a call of the variadic function `f` is not supported
