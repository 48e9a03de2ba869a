; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; A scalar load may overtake LDS accesses, so with one in flight only a count of zero proves anything.
; CHECK: lds_alone:
; CHECK: ds_read_b32
; CHECK: s_waitcnt lgkmcnt(1)
; CHECK: v_mov_b32_e32
; CHECK: with_scalar_load:
; CHECK: ds_read_b32
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @lds_alone() {
  call void asm sideeffect "
    ds_read_b32 v1, v0
    ds_read_b32 v2, v0
    v_mov_b32 v3, v1", ""()
  ret void
}

define amdgpu_kernel void @with_scalar_load() {
  call void asm sideeffect "
    s_load_dword s2, s[0:1], 0
    ds_read_b32 v1, v0
    ds_read_b32 v2, v0
    v_mov_b32 v3, v1", ""()
  ret void
}

; OUTPUT:
; lds_alone:
;   ds_read_b32 v1, v0
;   ds_read_b32 v2, v0
;   s_waitcnt lgkmcnt(1)
;   v_mov_b32_e32 v3, v1
;   s_endpgm
; with_scalar_load:
;   s_load_dword s2, s[0:1], 0x0
;   ds_read_b32 v1, v0
;   ds_read_b32 v2, v0
;   s_waitcnt lgkmcnt(0)
;   v_mov_b32_e32 v3, v1
;   s_endpgm
