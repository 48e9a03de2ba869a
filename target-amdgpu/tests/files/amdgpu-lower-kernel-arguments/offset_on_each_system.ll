; RUN: comber-llc -mcpu=gfx942 -mtriple=amdgcn-- %s -o -
; RUN: comber-llc -mcpu=gfx942 -mtriple=amdgcn--amdpal %s -o -
; RUN: comber-llc -mcpu=gfx942 -mtriple=amdgcn-amd-amdhsa %s -o -
; The first argument is where the system puts it.
; CHECK: s[0:1], 0x24
; CHECK: s[0:1], 0x0{{$}}
; CHECK: s[0:1], 0x0{{$}}
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  store i32 0, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; $ comber-llc -mcpu=gfx942 -mtriple=amdgcn-- %s -o -
; k:
;   s_load_dwordx2 s[2:3], s[0:1], 0x24
;   v_mov_b32_e32 v0, 0
;   s_waitcnt lgkmcnt(0)
;   global_store_dword v0, v0, s[2:3]
;   s_endpgm
; $ comber-llc -mcpu=gfx942 -mtriple=amdgcn--amdpal %s -o -
; k:
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   v_mov_b32_e32 v0, 0
;   s_waitcnt lgkmcnt(0)
;   global_store_dword v0, v0, s[2:3]
;   s_endpgm
; $ comber-llc -mcpu=gfx942 -mtriple=amdgcn-amd-amdhsa %s -o -
; k:
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   v_mov_b32_e32 v0, 0
;   s_waitcnt lgkmcnt(0)
;   global_store_dword v0, v0, s[2:3]
;   s_endpgm
