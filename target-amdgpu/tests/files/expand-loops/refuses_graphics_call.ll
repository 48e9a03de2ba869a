; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A call with the graphics convention is refused.
; CHECK: a call with the convention of `f` is not supported
declare amdgpu_gfx void @f()

define amdgpu_kernel void @k(ptr %pointer) {
  call amdgpu_gfx void @f()
  ret void
}

; OUTPUT:
; refuses_graphics_call.ll:7:3: error: a call with the convention of `f` is not supported
