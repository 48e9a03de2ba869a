; RUN: comber-llc -mcpu=gfx942 -mattr=-unaligned-access-mode %s -o -
; Without unaligned access, no load is wider than its alignment.
; SHOW: nothing
; CHECK-NOT: global_load_dword
; CHECK: global_load_ubyte
; CHECK-NOT: global_load_dword
define amdgpu_kernel void @k(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load <3 x i32>, ptr addrspace(1) %from, align 1
  store <3 x i32> %value, ptr addrspace(1) %to, align 16
  ret void
}
