; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; An SGPR selects a lane four wait states after the VALU writes it. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_readfirstlane_b32
; CHECK: s_nop 3
; CHECK: v_readlane_b32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_readfirstlane_b32 s0, v0
    v_readlane_b32 s1, v1, s0", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_readfirstlane_b32 s0, v0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_readlane_b32 s1, v1, s0", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_readfirstlane_b32 s0, v0
;   s_nop 3
;   v_readlane_b32 s1, v1, s0
;   s_endpgm
; apart:
;   v_readfirstlane_b32 s0, v0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_readlane_b32 s1, v1, s0
;   s_endpgm
