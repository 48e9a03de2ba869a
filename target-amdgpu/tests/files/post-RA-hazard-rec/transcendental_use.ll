; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; With the erratum, a transcendental result is safe only after six VALU instructions.
; CHECK: after_five:
; CHECK: v_mov_b32_e32
; CHECK: s_waitcnt_depctr depctr_va_vdst(0)
; CHECK: v_add_f32_e32
; CHECK: after_six:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @after_five() {
  call void asm sideeffect "
    v_rcp_f32 v0, v1
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_add_f32 v2, v0, v0", ""()
  ret void
}

define amdgpu_kernel void @after_six() {
  call void asm sideeffect "
    v_rcp_f32 v0, v1
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_mov_b32 v5, 0
    v_add_f32 v2, v0, v0", ""()
  ret void
}

; OUTPUT:
; after_five:
;   v_rcp_f32_e32 v0, v1
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   s_waitcnt_depctr depctr_va_vdst(0)
;   v_add_f32_e32 v2, v0, v0
;   s_endpgm
; after_six:
;   v_rcp_f32_e32 v0, v1
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_mov_b32_e32 v5, 0
;   v_add_f32_e32 v2, v0, v0
;   s_endpgm
