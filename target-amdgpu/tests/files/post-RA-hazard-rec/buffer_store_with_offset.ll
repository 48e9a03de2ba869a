; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A buffer store of more than two words keeps its data for one wait state, even with an offset in an SGPR.
; CHECK: four:
; CHECK: buffer_store_dwordx4
; CHECK: s_nop 0
; CHECK: v_mov_b32_e32
; CHECK: three:
; CHECK: buffer_store_dwordx3
; CHECK: s_nop 0
; CHECK: v_mov_b32_e32
; CHECK: formatted:
; CHECK: buffer_store_format_xyzw
; CHECK: s_nop 0
; CHECK: v_mov_b32_e32
; CHECK: two:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @four() {
  call void asm sideeffect "
    buffer_store_dwordx4 v[4:7], off, s[0:3], s4
  1:
    v_mov_b32 v5, 0", ""()
  ret void
}

define amdgpu_kernel void @three() {
  call void asm sideeffect "
    buffer_store_dwordx3 v[4:6], off, s[0:3], s4
  1:
    v_mov_b32 v5, 0", ""()
  ret void
}

define amdgpu_kernel void @formatted() {
  call void asm sideeffect "
    buffer_store_format_xyzw v[4:7], off, s[0:3], s4
  1:
    v_mov_b32 v5, 0", ""()
  ret void
}

define amdgpu_kernel void @two() {
  call void asm sideeffect "
    buffer_store_dwordx2 v[4:5], off, s[0:3], s4
    v_mov_b32 v5, 0", ""()
  ret void
}

; OUTPUT:
; four:
;   buffer_store_dwordx4 v[4:7], off, s[0:3], s4
;   s_nop 0
;   v_mov_b32_e32 v5, 0
;   s_endpgm
; three:
;   buffer_store_dwordx3 v[4:6], off, s[0:3], s4
;   s_nop 0
;   v_mov_b32_e32 v5, 0
;   s_endpgm
; formatted:
;   buffer_store_format_xyzw v[4:7], off, s[0:3], s4
;   s_nop 0
;   v_mov_b32_e32 v5, 0
;   s_endpgm
; two:
;   buffer_store_dwordx2 v[4:5], off, s[0:3], s4
;   v_mov_b32_e32 v5, 0
;   s_endpgm
