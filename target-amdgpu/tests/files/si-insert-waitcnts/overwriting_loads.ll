; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; Only a vector load may overwrite the register of a vector load that is in flight.
; CHECK: global_load_dword
; CHECK: s_waitcnt vmcnt(0)
; CHECK: ds_read_b32
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_load_dword
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_dword v1, v0, s[0:1]
    global_load_dword v1, v0, s[2:3]
    ds_read_b32 v1, v0
    global_load_dword v1, v0, s[0:1]", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_dword v1, v0, s[0:1]
;   global_load_dword v1, v0, s[2:3]
;   s_waitcnt vmcnt(0)
;   ds_read_b32 v1, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_dword v1, v0, s[0:1]
;   s_endpgm
