; RUN: comber-llc -mcpu=gfx1100 -O0 %s -o -
; An export reads EXEC only once it is granted, so a write of EXEC waits for it. A read does not.
; CHECK: exp mrt0
; CHECK-NOT: s_waitcnt
; CHECK: v_mov_b32_e32 v4
; CHECK: s_waitcnt expcnt(0)
; CHECK: s_mov_b32 exec_lo
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    exp mrt0 v0, v1, v2, v3
    v_mov_b32 v4, exec_lo
    s_mov_b32 exec_lo, 1
    v_mov_b32 v5, 0", ""()
  ret void
}

; OUTPUT:
; k:
;   exp mrt0 v0, v1, v2, v3
;   v_mov_b32_e32 v4, exec_lo
;   s_waitcnt expcnt(0)
;   s_mov_b32 exec_lo, 1
;   v_mov_b32_e32 v5, 0
;   s_endpgm
