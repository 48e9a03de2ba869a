; RUN: comber-llc -mcpu=gfx1150 -O0 %s -o -
; Without the erratum, hardware waits for a transcendental result.
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_rcp_f32 v0, v1
    v_add_f32 v2, v0, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_rcp_f32_e32 v0, v1
;   v_add_f32_e32 v2, v0, v0
;   s_endpgm
