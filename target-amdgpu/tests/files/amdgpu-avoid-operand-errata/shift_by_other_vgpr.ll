; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A shift stays if its amount cannot be in the last VGPR of the wave.
; CHECK: higher_one_used:
; CHECK: v_lshlrev_b64 v[0:1], v7, v[2:3]
; CHECK: v_mov_b32_e32 v8, 0
; CHECK: inside_a_granule:
; CHECK: v_lshlrev_b64 v[0:1], v6, v[2:3]
define amdgpu_kernel void @higher_one_used() {
  call void asm sideeffect "
    v_lshlrev_b64 v[0:1], v7, v[2:3]
    v_mov_b32 v8, 0", ""()
  ret void
}

define amdgpu_kernel void @inside_a_granule() {
  call void asm sideeffect "
    v_lshlrev_b64 v[0:1], v6, v[2:3]", ""()
  ret void
}

; OUTPUT:
; higher_one_used:
;   v_lshlrev_b64 v[0:1], v7, v[2:3]
;   v_mov_b32_e32 v8, 0
;   s_endpgm
; inside_a_granule:
;   v_lshlrev_b64 v[0:1], v6, v[2:3]
;   s_endpgm
