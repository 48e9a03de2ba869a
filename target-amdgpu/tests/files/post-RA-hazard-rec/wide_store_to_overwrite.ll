; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A wide store keeps its data for two wait states. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: global_store_dwordx4
; CHECK: s_nop 1
; CHECK: v_mov_b32_e32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    global_store_dwordx4 v0, v[4:7], s[0:1]
    v_mov_b32 v5, 0", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    global_store_dwordx4 v0, v[4:7], s[0:1]
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_mov_b32 v5, 0", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   global_store_dwordx4 v0, v[4:7], s[0:1]
;   s_nop 1
;   v_mov_b32_e32 v5, 0
;   s_endpgm
; apart:
;   global_store_dwordx4 v0, v[4:7], s[0:1]
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_mov_b32_e32 v5, 0
;   s_endpgm
