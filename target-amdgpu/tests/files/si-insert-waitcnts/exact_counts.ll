; RUN: comber-llc -mcpu=gfx942:xnack- -O0 -stop-before=si-insert-waitcnts %s -o - | comber-llc -x mir -run-pass=si-insert-waitcnts | comber-llc -x mir -O0 -start-after=si-insert-waitcnts
; Loads that finish in order get exact counts.
; CHECK: global_store_dword
; CHECK: s_waitcnt vmcnt(2)
; CHECK: v_mov_b32_e32
; CHECK: s_mov_b32
; CHECK: s_waitcnt vmcnt(1)
; CHECK: v_mov_b32_e32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_dword v1, v0, s[0:1]
    global_load_dword v2, v0, s[0:1]
    global_store_dword v0, v3, s[0:1]
    v_mov_b32 v3, v1
    s_mov_b32 s4, 0
    v_mov_b32 v2, 0", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_dword v1, v0, s[0:1]
;   global_load_dword v2, v0, s[0:1]
;   global_store_dword v0, v3, s[0:1]
;   s_waitcnt vmcnt(2)
;   v_mov_b32_e32 v3, v1
;   s_mov_b32 s4, 0
;   s_waitcnt vmcnt(1)
;   v_mov_b32_e32 v2, 0
;   s_endpgm
