; RUN: comber-llc -mcpu=gfx1150 -mtriple=amdgcn-- %s -o -
; With the erratum, a shader runs at a raised priority, and drops it after its exports.
; CHECK: s_setprio 2
; CHECK: exp mrt0
; CHECK: s_setprio 0
; CHECK: s_nop 0
; CHECK: s_nop 0
; CHECK: s_endpgm
define amdgpu_ps void @f(float %a) {
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %a, float %a, float %a, float %a, i1 true, i1 true)
  ret void
}

; OUTPUT:
; f:
;   s_setprio 2
;   exp mrt0 v0, v0, v0, v0 done
;   s_setprio 0
;   s_nop 0
;   s_nop 0
;   s_endpgm
