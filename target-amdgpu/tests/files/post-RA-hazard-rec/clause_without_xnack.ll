; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; If no clause is replayed, a load may overwrite the address of another.
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_load_dword s2, s[0:1], 0
    s_load_dword s0, s[4:5], 0", ""()
  ret void
}

; OUTPUT:
; k:
;   s_load_dword s2, s[0:1], 0x0
;   s_load_dword s0, s[4:5], 0x0
;   s_endpgm
