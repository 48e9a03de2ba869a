; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; A product that accumulates onto exactly the last result of its opcode needs no wait.
; CHECK: matrix:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
; CHECK: dot:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @matrix() {
  call void asm sideeffect "
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
    v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]", ""()
  ret void
}

define amdgpu_kernel void @dot() {
  call void asm sideeffect "
    v_dot4_i32_i8 v0, v1, v2, v0
    v_dot4_i32_i8 v0, v3, v4, v0", ""()
  ret void
}

; OUTPUT:
; matrix:
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]
;   v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]
;   s_endpgm
; dot:
;   v_dot4_i32_i8 v0, v1, v2, v0
;   v_dot4_i32_i8 v0, v3, v4, v0
;   s_endpgm
