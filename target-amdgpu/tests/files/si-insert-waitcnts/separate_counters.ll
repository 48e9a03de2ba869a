; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; On RDNA4 a scalar load does not spoil the count of LDS accesses, and one wait serves loads and LDS.
; CHECK: s_wait_loadcnt_dscnt 0x101
; CHECK: v_add_f32
; CHECK: s_wait_kmcnt 0x0
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_load_b32 s2, s[0:1], 0
    ds_load_b32 v1, v0
    ds_load_b32 v2, v0
    global_load_b32 v3, v0, s[0:1]
    global_load_b32 v4, v0, s[0:1]
    v_add_f32 v5, v1, v3
    v_mov_b32 v6, s2", ""()
  ret void
}

; OUTPUT:
; k:
;   s_load_b32 s2, s[0:1], 0x0
;   ds_load_b32 v1, v0
;   ds_load_b32 v2, v0
;   global_load_b32 v3, v0, s[0:1]
;   global_load_b32 v4, v0, s[0:1]
;   s_wait_loadcnt_dscnt 0x101
;   v_add_f32_e32 v5, v1, v3
;   s_wait_kmcnt 0x0
;   v_mov_b32_e32 v6, s2
;   s_endpgm
