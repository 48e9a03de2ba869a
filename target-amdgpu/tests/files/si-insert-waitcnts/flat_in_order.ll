; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; Where flat accesses finish in order, both their counters get exact counts.
; CHECK: flat_load_b32
; CHECK: s_waitcnt vmcnt(1) lgkmcnt(1)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    flat_load_b32 v2, v[0:1]
    flat_load_b32 v3, v[0:1]
    v_mov_b32 v4, v2", ""()
  ret void
}

; OUTPUT:
; k:
;   flat_load_b32 v2, v[0:1]
;   flat_load_b32 v3, v[0:1]
;   s_waitcnt vmcnt(1) lgkmcnt(1)
;   v_mov_b32_e32 v4, v2
;   s_endpgm
