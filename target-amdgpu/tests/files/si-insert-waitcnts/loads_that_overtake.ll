; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; RDNA4 may write the results of loads in any order, so a load waits before it overwrites another.
; CHECK: global_load_b32
; CHECK: s_wait_loadcnt 0x0
; CHECK: global_load_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_b32 v1, v0, s[0:1]
    global_load_b32 v1, v0, s[2:3]", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_b32 v1, v0, s[0:1]
;   s_wait_loadcnt 0x0
;   global_load_b32 v1, v0, s[2:3]
;   s_endpgm
