; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; Writing half of VCC does not update its zero flag, so VCC is written whole before a branch on that.
; CHECK: s_mov_b32
; CHECK: s_mov_b64 vcc, vcc
; CHECK: s_cbranch_vccz
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_mov_b32 vcc_lo, 0
    s_cbranch_vccz 1f
    s_nop 0
  1:", ""()
  ret void
}

; OUTPUT:
; k:
;   s_mov_b32 vcc_lo, 0
;   s_mov_b64 vcc, vcc
;   s_cbranch_vccz .LBB0_0
;   s_nop 0
; .LBB0_0:
;   s_endpgm
