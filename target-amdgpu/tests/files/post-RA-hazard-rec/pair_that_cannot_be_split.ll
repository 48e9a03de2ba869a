; RUN: comber-llc -mcpu=gfx1150 -O0 %s -o -
; A pair with sources of one parity waits for the VALU if each half overwrites a source of the other.
; CHECK: v_mov_b32_e32
; CHECK: s_waitcnt_depctr depctr_va_vdst(0)
; CHECK: v_dual_add_f32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v4, 0
    v_dual_add_f32 v0, v4, v1 :: v_dual_add_f32 v1, v6, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v4, 0
;   s_waitcnt_depctr depctr_va_vdst(0)
;   v_dual_add_f32 v0, v4, v1 :: v_dual_add_f32 v1, v6, v0
;   s_endpgm
