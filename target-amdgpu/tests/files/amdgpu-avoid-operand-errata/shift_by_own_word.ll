; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; If the last VGPR is both the amount and the high word of the value, the whole value moves.
; CHECK: v_swap_b32 v7, v1
; CHECK: v_swap_b32 v6, v0
; CHECK: v_lshrrev_b64 v[0:1], v1, v[0:1]
; CHECK: v_swap_b32 v6, v0
; CHECK: v_swap_b32 v7, v1
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_lshrrev_b64 v[6:7], v7, v[6:7]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_swap_b32 v7, v1
;   v_swap_b32 v6, v0
;   v_lshrrev_b64 v[0:1], v1, v[0:1]
;   v_swap_b32 v6, v0
;   v_swap_b32 v7, v1
;   s_endpgm
