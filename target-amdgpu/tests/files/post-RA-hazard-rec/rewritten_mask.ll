; RUN: comber-llc -mcpu=gfx1100 -mattr=+wavefrontsize64 -O0 %s -o -
; In wave64, a wait follows a write to a register that the VALU has read as a lane mask.
; CHECK: s_mov_b64
; CHECK: s_waitcnt_depctr depctr_sa_sdst(0)
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_cndmask_b32 v0, v1, v2, s[2:3]
    s_mov_b64 s[2:3], 0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_cndmask_b32_e64 v0, v1, v2, s[2:3]
;   s_mov_b64 s[2:3], 0
;   s_waitcnt_depctr depctr_sa_sdst(0)
;   s_endpgm
