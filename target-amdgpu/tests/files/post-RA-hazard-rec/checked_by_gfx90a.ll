; RUN: comber-llc -mcpu=gfx90a:xnack- -O0 %s -o -
; gfx90a itself waits for scalar, transcendental and partial results.
; CHECK-NOT: s_nop
; CHECK: s_endpgm
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_readfirstlane_b32 s0, v0
    v_rcp_f32 v1, s0
    v_mov_b32_sdwa v2, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD
    v_add_f32 v3, v2, v2", ""()
  ret void
}

; OUTPUT:
; k:
;   v_readfirstlane_b32 s0, v0
;   v_rcp_f32_e32 v1, s0
;   v_mov_b32_sdwa v2, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:DWORD
;   v_add_f32_e32 v3, v2, v2
;   s_endpgm
