; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; Without the erratum, a shift may take its amount from any VGPR.
; CHECK: v_lshlrev_b64 v[0:1], v7, v[2:3]
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_lshlrev_b64 v[0:1], v7, v[2:3]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_lshlrev_b64 v[0:1], v7, v[2:3]
;   s_endpgm
