; RUN: comber-llc -mcpu=gfx1100 %s -o -
; A processor without packed arithmetic on `f32` keeps both products.
; CHECK-NOT: v_pk_
; CHECK: mul_f32
; CHECK: mul_f32
define void @f(ptr addrspace(1) %p) {
  %in = load <2 x float>, ptr addrspace(1) %p
  %x = extractelement <2 x float> %in, i32 0
  %y = extractelement <2 x float> %in, i32 1
  %low = fmul float %x, 3.0
  %high = fmul float %y, 3.0
  %half = insertelement <2 x float> poison, float %low, i32 0
  %out = insertelement <2 x float> %half, float %high, i32 1
  store <2 x float> %out, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   global_load_b64 v[2:3], v[0:1], off
;   s_waitcnt vmcnt(0)
;   v_dual_mul_f32 v2, 0x40400000, v2 :: v_dual_mul_f32 v3, 0x40400000, v3
;   global_store_b64 v[0:1], v[2:3], off
;   s_setpc_b64 s[30:31]
