; RUN: comber-llc -mcpu=gfx1100 %s -o -
; A function waits for its caller's loads and for its own, but not for stores that are counted apart.
; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: global_load_b32
; CHECK: global_store_b32
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NOT: vscnt
; CHECK: s_setpc_b64
define i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %v = load i32, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %q
  ret i32 %v
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   v_mov_b32_e32 v4, 0
;   global_load_b32 v0, v[0:1], off
;   global_store_b32 v[2:3], v4, off
;   s_waitcnt vmcnt(0)
;   s_setpc_b64 s[30:31]
