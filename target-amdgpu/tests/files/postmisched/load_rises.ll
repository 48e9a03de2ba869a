; RUN: comber-llc -mcpu=gfx942 -O0 -stop-before=postmisched %s -o - | comber-llc -x mir -run-pass=postmisched | comber-llc -x mir -O0 -start-after=postmisched
; After allocation, a load rises into the stall of work that it does not depend on.
; CHECK: v_rcp_f32_e32 v3, v4
; CHECK: global_load_dword v1, v0, s[0:1]
; CHECK: v_add_f32_e32 v5, v3, v3
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_rcp_f32 v3, v4
    v_add_f32 v5, v3, v3
    global_load_dword v1, v0, s[0:1]
    v_mov_b32 v6, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   v_rcp_f32_e32 v3, v4
;   global_load_dword v1, v0, s[0:1]
;   v_add_f32_e32 v5, v3, v3
;   s_waitcnt vmcnt(0)
;   v_mov_b32_e32 v6, v1
;   s_endpgm
