; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An indirect call with the graphics convention is refused.
; CHECK: an indirect call with this calling convention is not supported
define amdgpu_kernel void @k(ptr %pointer) {
  call amdgpu_gfx void %pointer()
  ret void
}

; OUTPUT:
; refuses_indirect_graphics_call.ll:5:3: error: an indirect call with this calling convention is not supported
