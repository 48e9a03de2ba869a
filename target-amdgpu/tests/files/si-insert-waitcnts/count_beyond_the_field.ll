; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; A count that the field cannot hold becomes the largest that still waits.
; CHECK: ds_write_b32
; CHECK: s_waitcnt lgkmcnt(14)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    ds_read_b32 v1, v0
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    ds_write_b32 v0, v2
    v_mov_b32 v3, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   ds_read_b32 v1, v0
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   ds_write_b32 v0, v2
;   s_waitcnt lgkmcnt(14)
;   v_mov_b32_e32 v3, v1
;   s_endpgm
