; RUN: comber-llc -mcpu=gfx1201 %s -o -
; RDNA4 has no `s_cmpk`.
; CHECK: s_cmp_lt_i32 {{.*}}0x3e8
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %is_small = icmp slt i32 %n, 1000
  %word = select i1 %is_small, i32 3, i32 %n
  store i32 %word, ptr addrspace(1) %p
  ret void
}
