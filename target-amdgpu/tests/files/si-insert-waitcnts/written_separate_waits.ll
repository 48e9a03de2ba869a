; RUN: comber-llc -mcpu=gfx1201 -O0 %s -o -
; Waits that the program has stay, count for later uses, and are combined.
; CHECK: s_wait_storecnt_dscnt 0x200
; CHECK-NOT: s_wait
; CHECK: s_endpgm
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    ds_load_b32 v1, v0
    s_wait_storecnt 2
    s_wait_dscnt 0
    v_mov_b32 v2, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   ds_load_b32 v1, v0
;   s_wait_storecnt_dscnt 0x200
;   v_mov_b32_e32 v2, v1
;   s_endpgm
