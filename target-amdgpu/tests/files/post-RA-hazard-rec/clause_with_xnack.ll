; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; If a clause may be replayed, a load that overwrites the address of another starts a new one.
; CHECK: s_load_dword
; CHECK: s_nop 0
; CHECK: s_load_dword
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_load_dword s2, s[0:1], 0
    s_load_dword s0, s[4:5], 0", ""()
  ret void
}

; OUTPUT:
; k:
;   s_load_dword s2, s[0:1], 0x0
;   s_nop 0
;   s_load_dword s0, s[4:5], 0x0
;   s_endpgm
