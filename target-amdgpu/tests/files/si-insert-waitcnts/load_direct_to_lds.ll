; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; An LDS access waits for a load direct to LDS.
; CHECK: global_load_dword
; CHECK: s_waitcnt vmcnt(1)
; CHECK: ds_read_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_lds_dword v0, s[0:1]
    global_load_dword v2, v0, s[0:1]
    ds_read_b32 v1, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_lds_dword v0, s[0:1]
;   global_load_dword v2, v0, s[0:1]
;   s_waitcnt vmcnt(1)
;   ds_read_b32 v1, v0
;   s_endpgm
