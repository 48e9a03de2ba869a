; RUN: comber-llc -mcpu=gfx942 %s -o -
; A product and a sum have no packed form in common.
; CHECK-NOT: v_pk_
define void @f(ptr addrspace(1) %p) {
  %in = load <2 x float>, ptr addrspace(1) %p
  %x = extractelement <2 x float> %in, i32 0
  %y = extractelement <2 x float> %in, i32 1
  %low = fmul float %x, 3.0
  %high = fadd float %y, 3.0
  %half = insertelement <2 x float> poison, float %low, i32 0
  %out = insertelement <2 x float> %half, float %high, i32 1
  store <2 x float> %out, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   global_load_dwordx2 v[2:3], v[0:1], off
;   s_waitcnt vmcnt(0)
;   v_mul_f32_e32 v2, 0x40400000, v2
;   v_add_f32_e32 v3, 0x40400000, v3
;   global_store_dwordx2 v[0:1], v[2:3], off
;   s_waitcnt vmcnt(0)
;   s_setpc_b64 s[30:31]
