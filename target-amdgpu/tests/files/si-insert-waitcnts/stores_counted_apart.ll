; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; Where stores have a counter of their own, they do not add to the count for a load.
; CHECK: global_store_b32
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_b32 v1, v0, s[0:1]
    global_store_b32 v0, v3, s[0:1]
    v_mov_b32 v3, v1", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_b32 v1, v0, s[0:1]
;   global_store_b32 v0, v3, s[0:1]
;   s_waitcnt vmcnt(0)
;   v_mov_b32_e32 v3, v1
;   s_endpgm
