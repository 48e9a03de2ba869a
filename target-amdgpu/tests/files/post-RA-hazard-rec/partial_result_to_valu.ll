; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A result in the high half of a register is forwarded one wait state late. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_mov_b32_sdwa
; CHECK: s_nop 0
; CHECK: v_add_f32_e32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_mov_b32_sdwa v0, v1 dst_sel:WORD_1
    v_add_f32 v2, v0, v0", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_mov_b32_sdwa v0, v1 dst_sel:WORD_1
    s_mov_b32 s9, 0
    v_add_f32 v2, v0, v0", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD
;   s_nop 0
;   v_add_f32_e32 v2, v0, v0
;   s_endpgm
; apart:
;   v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD
;   s_mov_b32 s9, 0
;   v_add_f32_e32 v2, v0, v0
;   s_endpgm
