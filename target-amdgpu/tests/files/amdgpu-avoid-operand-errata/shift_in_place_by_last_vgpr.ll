; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; Around a shift in place, the last VGPR changes places with a low one.
; CHECK: v_swap_b32 v15, v3
; CHECK: v_ashrrev_i64 v[0:1], v3, v[0:1]
; CHECK: v_swap_b32 v15, v3
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_ashrrev_i64 v[0:1], v15, v[0:1]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_swap_b32 v15, v3
;   v_ashrrev_i64 v[0:1], v3, v[0:1]
;   v_swap_b32 v15, v3
;   s_endpgm
