; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; Vector memory reads an SGPR five wait states after the VALU writes it. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_readfirstlane_b32
; CHECK: s_nop 4
; CHECK: global_load_dword
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_readfirstlane_b32 s0, v0
    global_load_dword v1, v2, s[0:1]", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_readfirstlane_b32 s0, v0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    global_load_dword v1, v2, s[0:1]", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_readfirstlane_b32 s0, v0
;   s_nop 4
;   global_load_dword v1, v2, s[0:1]
;   s_endpgm
; apart:
;   v_readfirstlane_b32 s0, v0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   global_load_dword v1, v2, s[0:1]
;   s_endpgm
