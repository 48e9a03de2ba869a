; RUN: comber-llc -mcpu=gfx1100 -mtriple=amdgcn-- %s -o -
; A shader without colors ends with an export of depth.
; CHECK: exp mrtz off
define amdgpu_ps void @f(i1 %lives) "amdgpu-color-export"="0" "amdgpu-depth-export"="1" {
  call void @llvm.amdgcn.kill(i1 %lives)
  ret void
}

; OUTPUT:
; f:
;   v_and_b32_e32 v0, 1, v0
;   s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
;   v_cmp_ne_u32_e32 vcc_lo, 0, v0
;   s_and_saveexec_b32 s1, vcc_lo
;   s_mov_b32 s2, exec_lo
;   s_mov_b32 exec_lo, s1
;   s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
;   s_and_b32 s2, exec_lo, s2
;   s_mov_b32 s3, 0
;   s_cmp_eq_u64 s[2:3], 0
;   s_cbranch_scc0 .LBB0_0
;   s_mov_b32 exec_lo, 0
;   exp mrtz off, off, off, off done
; .LBB0_0:
;   s_endpgm
