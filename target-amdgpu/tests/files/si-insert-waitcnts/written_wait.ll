; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; A wait that is in the code stays, and takes in the next.
; CHECK: ds_read_b32
; CHECK: s_waitcnt vmcnt(3) lgkmcnt(0)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    ds_read_b32 v1, v0
    s_waitcnt vmcnt(3)
    v_mov_b32 v2, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   ds_read_b32 v1, v0
;   s_waitcnt vmcnt(3) lgkmcnt(0)
;   v_mov_b32_e32 v2, v1
;   s_endpgm
