; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; Results that make up a tuple are computed in its registers.
; CHECK-NOT: v_mov
; CHECK: global_store_dwordx2
; CHECK-NOT: v_mov
define void @f(ptr addrspace(1) %p, i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %difference = sub i32 %x, %y
  %half = insertelement <2 x i32> poison, i32 %sum, i32 0
  %pair = insertelement <2 x i32> %half, i32 %difference, i32 1
  store <2 x i32> %pair, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   v_add_u32_e32 v4, v2, v3
;   v_sub_u32_e32 v5, v2, v3
;   global_store_dwordx2 v[0:1], v[4:5], off
;   s_waitcnt vmcnt(0)
;   s_setpc_b64 s[30:31]
