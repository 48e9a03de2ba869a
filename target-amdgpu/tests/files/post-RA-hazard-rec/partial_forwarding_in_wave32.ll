; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; In wave32, a write to EXEC between the writes of two sources does no harm.
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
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
;   v_add_f32_e32 v2, v0, v1
;   s_endpgm
