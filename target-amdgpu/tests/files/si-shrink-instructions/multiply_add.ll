; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; A multiply-add has a short form if it adds onto its result, or has a literal.
; CHECK: in_place:
; CHECK: v_fmac_f32_e32 v0, s0, v1
; CHECK: literal_addend:
; CHECK: v_fmaak_f32 v0, v1, v2, 0x41200000
; CHECK: literal_factor:
; CHECK: v_fmamk_f32 v0, v1, 0x41200000, v2
define amdgpu_kernel void @in_place() {
  call void asm sideeffect "
    v_fma_f32 v0, v1, s0, v0", ""()
  ret void
}

define amdgpu_kernel void @literal_addend() {
  call void asm sideeffect "
    v_fma_f32 v0, v1, v2, 0x41200000", ""()
  ret void
}

define amdgpu_kernel void @literal_factor() {
  call void asm sideeffect "
    v_fma_f32 v0, 0x41200000, v1, v2", ""()
  ret void
}

; OUTPUT:
; in_place:
;   v_fmac_f32_e32 v0, s0, v1
;   s_endpgm
; literal_addend:
;   v_fmaak_f32 v0, v1, v2, 0x41200000
;   s_endpgm
; literal_factor:
;   v_fmamk_f32 v0, v1, 0x41200000, v2
;   s_endpgm
