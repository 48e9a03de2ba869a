; RUN: comber-llc -mcpu=gfx942:xnack- -O0 %s -o -
; Where flat accesses may finish out of order, both their counters are waited down to zero.
; CHECK: flat_load_dword
; CHECK: s_waitcnt vmcnt(0) lgkmcnt(0)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    flat_load_dword v2, v[0:1]
    flat_load_dword v3, v[0:1]
    v_mov_b32 v4, v2", ""()
  ret void
}

; OUTPUT:
; k:
;   flat_load_dword v2, v[0:1]
;   flat_load_dword v3, v[0:1]
;   s_waitcnt vmcnt(0) lgkmcnt(0)
;   v_mov_b32_e32 v4, v2
;   s_endpgm
