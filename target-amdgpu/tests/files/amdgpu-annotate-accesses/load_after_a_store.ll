; RUN: comber-llc -mcpu=gfx942 %s -o -
; A store through another pointer may have changed what a load reads.
; CHECK: global_store
; CHECK: global_load_dword
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  %x = load i32, ptr addrspace(1) %in
  store volatile i32 %x, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; k:
;   s_load_dwordx4 s[4:7], s[0:1], 0x0
;   v_mov_b32_e32 v0, 0
;   v_mov_b32_e32 v1, 1
;   s_waitcnt lgkmcnt(0)
;   global_store_dword v0, v1, s[6:7]
;   global_load_dword v1, v0, s[4:5]
;   s_waitcnt vmcnt(0)
;   global_store_dword v0, v1, s[6:7] sc0 sc1
;   s_waitcnt vmcnt(0)
;   s_endpgm
