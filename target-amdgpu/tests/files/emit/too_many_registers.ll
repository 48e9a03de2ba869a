; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A kernel whose callee needs too many registers is refused, with both numbers.
; CHECK: kernel `k` needs 201 vector registers, but gfx942 has 128 in work-groups of 1024
define internal void @f() noinline {
  call void asm sideeffect "v_mov_b32 v200, 0", ""()
  ret void
}

define amdgpu_kernel void @k() {
  call void @f()
  ret void
}

; OUTPUT:
; too_many_registers.ll:9:27: error: kernel `k` needs 201 vector registers, but gfx942 has 128 in work-groups of 1024
