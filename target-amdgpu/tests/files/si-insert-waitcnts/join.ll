; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; Where paths meet, the count is that of the stricter.
; CHECK: global_load_dword
; CHECK: s_waitcnt vmcnt(1)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_dword v1, v0, s[0:1]
    global_load_dword v2, v0, s[0:1]
    s_cbranch_scc0 2f
    global_load_dword v3, v0, s[0:1]
  2:
    v_mov_b32 v4, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_dword v1, v0, s[0:1]
;   global_load_dword v2, v0, s[0:1]
;   s_cbranch_scc0 .LBB0_0
;   global_load_dword v3, v0, s[0:1]
; .LBB0_0:
;   s_waitcnt vmcnt(1)
;   v_mov_b32_e32 v4, v1
;   s_endpgm
