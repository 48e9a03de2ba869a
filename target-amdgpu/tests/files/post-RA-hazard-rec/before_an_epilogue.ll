; RUN: comber-llc -mcpu=gfx1100 -mtriple=amdgcn-- %s -o -
; A shader lets its hazards pass before it runs on into its epilogue.
; CHECK: v_rcp_f32
; CHECK: s_waitcnt_depctr
; CHECK-NOT: {{[sv]_}}
define amdgpu_ps float @f(float %a) {
  %v = call float @llvm.amdgcn.rcp.f32(float %a)
  ret float %v
}

; OUTPUT:
; f:
;   v_rcp_f32_e32 v0, v0
;   s_waitcnt_depctr depctr_va_vdst(0)
