; RUN: comber-llc -mcpu=gfx1100 -mattr=+wavefrontsize64 -O0 %s -o -
; In wave64, two sources that were written on either side of a write to EXEC need a wait.
; CHECK: v_mov_b32_e32
; CHECK: s_waitcnt_depctr depctr_va_vdst(0)
; CHECK: v_add_f32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v0, 0
    s_mov_b64 exec, -1
    v_mov_b32 v1, 0
    v_add_f32 v2, v0, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v0, 0
;   s_mov_b64 exec, -1
;   v_mov_b32_e32 v1, 0
;   s_waitcnt_depctr depctr_va_vdst(0)
;   v_add_f32_e32 v2, v0, v1
;   s_endpgm
