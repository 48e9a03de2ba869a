; RUN: comber-llc -mcpu=gfx942 %s -o -
; Nothing can have changed what the first load of a kernel reads, so the scalar cache may serve it.
; CHECK-NOT: global_load
; CHECK: s_load_dword s
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) %in
  store i32 %x, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; k:
;   s_load_dwordx4 s[4:7], s[0:1], 0x0
;   v_mov_b32_e32 v0, 0
;   s_waitcnt lgkmcnt(0)
;   s_load_dword s0, s[4:5], 0x0
;   s_waitcnt lgkmcnt(0)
;   v_mov_b32_e32 v1, s0
;   global_store_dword v0, v1, s[6:7]
;   s_endpgm
