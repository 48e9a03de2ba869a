; RUN: comber-llc -mcpu=gfx1150 -O0 -stop-before=amdgpu-insert-delay-alu %s -o - | comber-llc -x mir -run-pass=amdgpu-insert-delay-alu | comber-llc -x mir -O0 -start-after=amdgpu-insert-delay-alu
; Two stalls that are close together share a hint.
; CHECK: v_mov_b32_e32
; CHECK: s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(TRANS32_DEP_1)
; CHECK: v_not_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v0, 0
    v_mov_b32 v1, 0
    v_not_b32 v2, v0
    v_rcp_f32 v3, v9
    v_not_b32 v4, v3", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v0, 0
;   v_mov_b32_e32 v1, 0
;   s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(TRANS32_DEP_1)
;   v_not_b32_e32 v2, v0
;   v_rcp_f32_e32 v3, v9
;   v_not_b32_e32 v4, v3
;   s_endpgm
