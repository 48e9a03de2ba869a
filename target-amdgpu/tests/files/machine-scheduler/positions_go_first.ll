; RUN: comber-llc -mcpu=gfx1100 -mtriple=amdgcn-- %s -o -
; Exports go out together, positions first.
; CHECK: exp pos0 {{.*\s*}}exp mrt0
define amdgpu_vs void @f(float %a, float %b) {
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %a, float %a, float %a, float %a, i1 false, i1 false)
  %sum = fadd float %a, %b
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %sum, float %a, float %a, float %a, i1 true, i1 false)
  ret void
}

; OUTPUT:
; f:
;   v_add_f32_e32 v1, v0, v1
;   exp pos0 v1, v0, v0, v0 done
;   exp mrt0 v0, v0, v0, v0
;   s_endpgm
