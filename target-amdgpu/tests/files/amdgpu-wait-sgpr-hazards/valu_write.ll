; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; The VALU waits for its own writes, with one field for VCC and one for the rest. The SALU waits by itself.
; CHECK: depctr_va_vcc(0)
; CHECK: depctr_va_sdst(0)
; CHECK: v_readfirstlane_b32
; CHECK-NOT: s_wait_alu
; CHECK: s_endpgm
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_cndmask_b32 v0, s0, v1, vcc_lo
    v_cmp_eq_u32 vcc_lo, v0, v1
    v_cndmask_b32 v2, v0, v1, vcc_lo
    v_readfirstlane_b32 s0, v2
    v_mov_b32 v3, s0
    v_readfirstlane_b32 s0, v3
    s_mov_b32 s2, s0
    v_mov_b32 v4, s0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_cndmask_b32_e32 v0, s0, v1, vcc_lo
;   v_cmp_eq_u32_e32 vcc_lo, v0, v1
;   s_wait_alu depctr_va_vcc(0)
;   v_cndmask_b32_e32 v2, v0, v1, vcc_lo
;   v_readfirstlane_b32 s0, v2
;   s_wait_alu depctr_va_sdst(0)
;   v_mov_b32_e32 v3, s0
;   v_readfirstlane_b32 s0, v3
;   s_mov_b32 s2, s0
;   v_mov_b32_e32 v4, s0
;   s_endpgm
