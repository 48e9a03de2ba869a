; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=amdgpu-insert-delay-alu %s -o - | comber-llc -x mir -run-pass=amdgpu-insert-delay-alu | comber-llc -x mir -O0 -start-after=amdgpu-insert-delay-alu
; A result that is ready by the time that it is read needs no hint.
; CHECK-NOT: s_delay_alu
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v0, 0
    s_mov_b32 s0, 0
    s_mov_b32 s0, 0
    s_mov_b32 s0, 0
    s_mov_b32 s0, 0
    v_not_b32 v2, v0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v0, 0
;   s_mov_b32 s0, 0
;   s_mov_b32 s0, 0
;   s_mov_b32 s0, 0
;   s_mov_b32 s0, 0
;   v_not_b32_e32 v2, v0
;   s_endpgm
