; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A load direct to LDS reads M0 one wait state after the SALU writes it. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: s_mov_b32
; CHECK: s_nop 0
; CHECK: global_load_lds_dword
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    s_mov_b32 m0, 0
    global_load_lds_dword v0, s[0:1]", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    s_mov_b32 m0, 0
    s_mov_b32 s9, 0
    global_load_lds_dword v0, s[0:1]", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   s_mov_b32 m0, 0
;   s_nop 0
;   global_load_lds_dword v0, s[0:1]
;   s_endpgm
; apart:
;   s_mov_b32 m0, 0
;   s_mov_b32 s9, 0
;   global_load_lds_dword v0, s[0:1]
;   s_endpgm
