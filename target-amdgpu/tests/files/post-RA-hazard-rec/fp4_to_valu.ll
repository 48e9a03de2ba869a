; RUN: comber-llc -mcpu=gfx950 -O0 %s -o -
; A pair of 4-bit floats that is rounded stochastically is forwarded late even in the lowest byte.
; CHECK: v_cvt_scalef32_sr_pk_fp4_f16
; CHECK: s_nop 0
; CHECK: v_mov_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3
    v_mov_b32 v4, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3
;   s_nop 0
;   v_mov_b32_e32 v4, v0
;   s_endpgm
