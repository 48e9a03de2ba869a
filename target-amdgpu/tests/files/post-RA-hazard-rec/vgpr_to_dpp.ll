; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; DPP reads a VGPR two wait states after it is written. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_mov_b32_e32
; CHECK: s_nop 1
; CHECK: v_mov_b32_dpp
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_mov_b32 v3, 0
    v_mov_b32_dpp v2, v3 row_shl:1", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_mov_b32 v3, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_mov_b32_dpp v2, v3 row_shl:1", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_mov_b32_e32 v3, 0
;   s_nop 1
;   v_mov_b32_dpp v2, v3 row_shl:1 row_mask:0xf bank_mask:0xf
;   s_endpgm
; apart:
;   v_mov_b32_e32 v3, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_mov_b32_dpp v2, v3 row_shl:1 row_mask:0xf bank_mask:0xf
;   s_endpgm
