; RUN: comber-llc -mcpu=gfx1100 %s -o -
; LLVM 17 and 18 spell the factors of this dot product as `i16`.
; CHECK: v_dot2_f32_bf16
define float @f(<2 x i16> %a, <2 x i16> %b) {
  %sum = call float @llvm.amdgcn.fdot2.f32.bf16(<2 x i16> %a, <2 x i16> %b, float 0.0, i1 false)
  ret float %sum
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   v_dot2_f32_bf16 v0, v0, v1, 0
;   s_setpc_b64 s[30:31]
