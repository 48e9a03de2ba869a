; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; A VALU instruction takes its 32-bit encoding, with its sources swapped if only the first is a VGPR.
; CHECK: plain:
; CHECK: v_add_f32_e32 v0, s0, v1
; CHECK: reversed:
; CHECK: v_subrev_f32_e32 v0, s0, v1
; CHECK: comparison:
; CHECK: v_cmp_gt_i32_e32 vcc_lo, 5, v1
; CHECK: halves:
; CHECK: v_add_f16_e32 v127.h, v1.l, v2.h
define amdgpu_kernel void @plain() {
  call void asm sideeffect "
    v_add_f32_e64 v0, s0, v1", ""()
  ret void
}

define amdgpu_kernel void @reversed() {
  call void asm sideeffect "
    v_sub_f32_e64 v0, v1, s0", ""()
  ret void
}

define amdgpu_kernel void @comparison() {
  call void asm sideeffect "
    v_cmp_lt_i32_e64 vcc_lo, v1, 5", ""()
  ret void
}

define amdgpu_kernel void @halves() {
  call void asm sideeffect "
    v_add_f16_e64 v127.h, v1.l, v2.h", ""()
  ret void
}

; OUTPUT:
; plain:
;   v_add_f32_e32 v0, s0, v1
;   s_endpgm
; reversed:
;   v_subrev_f32_e32 v0, s0, v1
;   s_endpgm
; comparison:
;   v_cmp_gt_i32_e32 vcc_lo, 5, v1
;   s_endpgm
; halves:
;   v_add_f16_e32 v127.h, v1.l, v2.h
;   s_endpgm
