; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A conversion from an 8-bit float gets its SDWA form.
; CHECK: single:
; CHECK: v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_0
; CHECK: packed:
; CHECK: v_cvt_pk_f32_bf8_sdwa v[2:3], s1 src0_sel:WORD_0
define amdgpu_kernel void @single() {
  call void asm sideeffect "
    v_cvt_f32_fp8 v0, v1", ""()
  ret void
}

define amdgpu_kernel void @packed() {
  call void asm sideeffect "
    v_cvt_pk_f32_bf8_e64 v[2:3], s1", ""()
  ret void
}

; OUTPUT:
; single:
;   v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_0
;   s_endpgm
; packed:
;   v_cvt_pk_f32_bf8_sdwa v[2:3], s1 src0_sel:WORD_0
;   s_endpgm
