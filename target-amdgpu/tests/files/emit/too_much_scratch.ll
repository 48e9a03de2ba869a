; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A chain of calls that needs too much scratch is refused, with both numbers.
; CHECK: kernel `k` needs 1600{{[0-9]+}} bytes of scratch for each lane, but gfx942 has 131056
define internal void @inner() noinline {
  %object = alloca [20000 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %object
  ret void
}

define internal void @outer() noinline {
  %object = alloca [20000 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %object
  call void @inner()
  ret void
}

define amdgpu_kernel void @k() {
  call void @outer()
  ret void
}

; OUTPUT:
; too_much_scratch.ll:17:27: error: kernel `k` needs 160016 bytes of scratch for each lane, but gfx942 has 131056
