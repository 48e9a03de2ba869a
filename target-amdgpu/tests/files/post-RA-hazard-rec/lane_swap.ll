; RUN: comber-llc -mcpu=gfx950 -O0 %s -o -
; A swap of lanes gets no forwarded operand, and no forwarded EXEC.
; CHECK: s_nop 1
; CHECK: v_permlane16_swap
; CHECK: s_nop 3
; CHECK: v_permlane32_swap
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v1, 0
    v_permlane16_swap_b32 v0, v1
    v_cmpx_eq_u32 vcc, v4, v5
    v_permlane32_swap_b32 v2, v3", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v1, 0
;   s_nop 1
;   v_permlane16_swap_b32_e32 v0, v1
;   v_cmpx_eq_u32_e32 vcc, v4, v5
;   s_nop 3
;   v_permlane32_swap_b32_e32 v2, v3
;   s_endpgm
