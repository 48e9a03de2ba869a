; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; A load in a loop is waited for on the next trip.
; CHECK: s_waitcnt vmcnt(1)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
  1:
    v_mov_b32 v3, v1
    global_load_dword v1, v0, s[0:1]
    global_store_dword v0, v3, s[0:1]
    s_cbranch_scc0 1b", ""()
  ret void
}

; OUTPUT:
; k:
; .LBB0_0:
;   s_waitcnt vmcnt(1)
;   v_mov_b32_e32 v3, v1
;   global_load_dword v1, v0, s[0:1]
;   global_store_dword v0, v3, s[0:1]
;   s_cbranch_scc0 .LBB0_0
;   s_endpgm
