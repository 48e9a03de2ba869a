; RUN: comber-llc -mcpu=gfx1201 -O1 %s -o -
; On RDNA4 only the second half may overwrite a source of the other, and an integer addition cannot be first.
; CHECK-NOT: v_dual
; CHECK: s_nop
; CHECK: v_dual_mul_f32 v1, v6, v7 :: v_dual_mul_f32 v6
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_add_nc_u32 v1, v2, v3
    v_mul_f32 v2, v4, v5
    s_nop 0
    s_nop 0
    s_nop 0
    s_nop 0
    s_nop 0
    v_mul_f32 v1, v6, v7
    v_mul_f32 v6, v8, v9", ""()
  ret void
}

; OUTPUT:
; k:
;   v_add_nc_u32_e32 v1, v2, v3
;   v_mul_f32_e32 v2, v4, v5
;   s_nop 0
;   s_nop 0
;   s_nop 0
;   s_nop 0
;   s_nop 0
;   v_dual_mul_f32 v1, v6, v7 :: v_dual_mul_f32 v6, v8, v9
;   s_endpgm
