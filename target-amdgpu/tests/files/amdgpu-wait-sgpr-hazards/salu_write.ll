; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; A write needs a wait only once the VALU has read either register of its pair.
; CHECK-NOT: s_wait_alu
; CHECK: s_mov_b32 s1, 2
; CHECK: s_wait_alu depctr_sa_sdst(0)
; CHECK: s_mov_b32 s3, s1
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_mov_b32 s0, 1
    v_mov_b32 v0, s0
    s_mov_b32 s1, 2
    s_mov_b32 s3, s1", ""()
  ret void
}

; OUTPUT:
; k:
;   s_mov_b32 s0, 1
;   v_mov_b32_e32 v0, s0
;   s_mov_b32 s1, 2
;   s_wait_alu depctr_sa_sdst(0)
;   s_mov_b32 s3, s1
;   s_endpgm
