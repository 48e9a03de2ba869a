; RUN: comber-llc -mcpu=gfx1100 -stop-after=si-wqm %s -o -
; The helper lanes are on for a parameter load, and off again after it.
; CHECK: S_WQM_B
; CHECK: LDS_PARAM_LOAD
; CHECK: $exec{{(_lo)?}} = S_MOV_B
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps float @f(i32 inreg %primitives) {
  %value = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %primitives)
  ret float %value
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:sreg_32 = COPY $sgpr0
;     %1:sreg_32 = COPY $exec_lo
;     $exec_lo = S_WQM_B32 $exec_lo, implicit-def $scc
;     $m0 = COPY %0
;     %2:vgpr_32 = LDS_PARAM_LOAD 0, 0, 15, implicit $m0, implicit $exec
;     $exec_lo = S_MOV_B32 %1
;     %3:vgpr_32 = REG_SEQUENCE %2, %subreg.sub0
;     SI_RETURN_TO_EPILOG %3.sub0, implicit $exec_lo
