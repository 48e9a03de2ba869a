; RUN: comber-llc -mcpu=gfx942 %s -o -
; RUN: comber-llc -mcpu=gfx942 -denormal-fp-math-f32=preserve-sign %s -o -
; A function with a dynamic denormal mode scales its quotient only if a kernel that calls it flushes.
; SHOW: nothing
; CHECK: divide:
; CHECK-NOT: v_frexp_mant_f32
; CHECK: s_setpc_b64
; CHECK: divide:
; CHECK: v_frexp_mant_f32
define internal float @divide(float %a, float %b) noinline "denormal-fp-math"="dynamic,dynamic" {
  %quotient = fdiv float %a, %b
  ret float %quotient
}

define amdgpu_kernel void @k(ptr addrspace(1) %p, float %a) {
  %quotient = call float @divide(float %a, float %a)
  store float %quotient, ptr addrspace(1) %p
  ret void
}
