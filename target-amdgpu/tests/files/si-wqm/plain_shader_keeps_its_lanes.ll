; RUN: comber-llc -mcpu=gfx1100 -stop-after=si-wqm %s -o -
; A shader that reads nothing across a quad runs no helper lanes.
; CHECK-NOT: WQM
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps float @f(float %x) {
  %twice = fadd float %x, %x
  ret float %twice
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = V_ADD_F32_e64 0, %0, 0, %0, 0, 0, implicit $mode, implicit $exec
;     %2:vgpr_32 = REG_SEQUENCE %1, %subreg.sub0
;     SI_RETURN_TO_EPILOG %2.sub0, implicit $exec_lo
