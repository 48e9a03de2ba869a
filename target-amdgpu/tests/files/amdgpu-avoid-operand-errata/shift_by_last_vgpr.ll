; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; The amount of a 64-bit shift moves from the last VGPR to the low word of the result.
; CHECK: v_mov_b32_e32 v0, v7
; CHECK: v_lshlrev_b64 v[0:1], v0, v[2:3]
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_lshlrev_b64 v[0:1], v7, v[2:3]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v0, v7
;   v_lshlrev_b64 v[0:1], v0, v[2:3]
;   s_endpgm
