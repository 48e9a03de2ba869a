; RUN: comber-llc -mcpu=gfx90a:xnack- -O0 %s -o -
; On gfx90a, an MFMA of doubles does not count as the wait between a write and a memory instruction.
; CHECK: v_mfma_f64
; CHECK: s_nop 0
; CHECK: ds_write_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v8, 0
    v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], v[0:1]
    ds_write_b32 v9, v8", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v8, 0
;   v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], v[0:1]
;   s_nop 0
;   ds_write_b32 v9, v8
;   s_endpgm
