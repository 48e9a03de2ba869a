; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; On RDNA4 a plain store at system scope waits for the accesses before it.
; CHECK: s_wait_loadcnt 0x0
; CHECK: s_wait_storecnt 0x0
; CHECK: scope:SCOPE_SYS
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_b32 v1, v0, s[0:1]
    global_store_b32 v0, v2, s[0:1]
    global_store_b32 v0, v2, s[2:3] scope:SCOPE_SYS", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_b32 v1, v0, s[0:1]
;   global_store_b32 v0, v2, s[0:1]
;   s_wait_loadcnt 0x0
;   s_wait_storecnt 0x0
;   global_store_b32 v0, v2, s[2:3] scope:SCOPE_SYS
;   s_endpgm
