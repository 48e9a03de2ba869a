; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; A load from before a loop is waited for once, so that the loop does not wait for its own stores.
; CHECK: global_load_dword
; CHECK: s_waitcnt vmcnt(0)
; CHECK: global_store_dword
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_dword v1, v0, s[0:1]
  1:
    global_store_dword v0, v1, s[0:1]
    s_cbranch_scc0 1b", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_dword v1, v0, s[0:1]
;   s_waitcnt vmcnt(0)
; .LBB0_0:
;   global_store_dword v0, v1, s[0:1]
;   s_cbranch_scc0 .LBB0_0
;   s_endpgm
