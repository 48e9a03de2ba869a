; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A callee's LDS counts towards the kernel's.
; CHECK: kernel `k` needs 80000 bytes of LDS, but gfx942 has 65536
@a = addrspace(3) global [40000 x i8] poison
@b = addrspace(3) global [40000 x i8] poison

define internal void @f() noinline {
  store volatile i8 0, ptr addrspace(3) @b
  ret void
}

define amdgpu_kernel void @k() {
  store volatile i8 0, ptr addrspace(3) @a
  call void @f()
  ret void
}

; OUTPUT:
; too_much_lds_with_a_callee.ll:12:27: error: kernel `k` needs 80000 bytes of LDS, but gfx942 has 65536
