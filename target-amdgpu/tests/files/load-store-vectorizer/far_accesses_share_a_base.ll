; RUN: comber-llc -mcpu=gfx942 %s -o -
; Offsets that no instruction can encode share one addition.
; CHECK: v_lshl_add_u64
; CHECK-NOT: v_lshl_add_u64
; CHECK: global_load_dword {{.*}} offset:64
define i32 @f(ptr addrspace(1) %p) {
  %far = getelementptr i8, ptr addrspace(1) %p, i64 65536
  %further = getelementptr i8, ptr addrspace(1) %p, i64 65600
  %a = load i32, ptr addrspace(1) %far
  %b = load i32, ptr addrspace(1) %further
  %sum = add i32 %a, %b
  ret i32 %sum
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   s_mov_b32 s0, 0x10000
;   s_mov_b32 s1, 0
;   v_lshl_add_u64 v[0:1], v[0:1], 0, s[0:1]
;   global_load_dword v2, v[0:1], off
;   s_nop 0
;   global_load_dword v0, v[0:1], off offset:64
;   s_waitcnt vmcnt(0)
;   v_add_u32_e32 v0, v2, v0
;   s_nop 0
;   s_setpc_b64 s[30:31]
