; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A lane is read one wait state after its VGPR is written. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_mov_b32_e32
; CHECK: s_nop 0
; CHECK: v_readfirstlane_b32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_mov_b32 v3, 0
    v_readfirstlane_b32 s0, v3", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_mov_b32 v3, 0
    s_mov_b32 s9, 0
    v_readfirstlane_b32 s0, v3", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_mov_b32_e32 v3, 0
;   s_nop 0
;   v_readfirstlane_b32 s0, v3
;   s_endpgm
; apart:
;   v_mov_b32_e32 v3, 0
;   s_mov_b32 s9, 0
;   v_readfirstlane_b32 s0, v3
;   s_endpgm
