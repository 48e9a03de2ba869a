; RUN: comber-llc -mcpu=gfx1100 %s -o -
; Neighbours get registers that let them issue as a pair. Left alone, each result would take the register of its dying
; operand, and those are two apart.
; CHECK: v_dual_mul_f32
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %four = load volatile <4 x float>, ptr addrspace(1) %own
  %e0 = extractelement <4 x float> %four, i32 0
  %e1 = extractelement <4 x float> %four, i32 1
  %e2 = extractelement <4 x float> %four, i32 2
  %e3 = extractelement <4 x float> %four, i32 3
  %product = fmul float %e0, %e1
  %sum = fadd float %e2, %e3
  %difference = fsub float %product, %sum
  %scaled = fmul float %difference, %e1
  %last = fmul float %scaled, %e3
  store float %last, ptr addrspace(1) %own
  ret void
}

; OUTPUT:
; k:
;   s_load_b64 s[0:1], s[0:1], null
;   v_and_b32_e32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_4) | instid1(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_b128 v[1:4], v0, s[0:1] glc dlc
;   s_waitcnt vmcnt(0)
;   v_dual_mul_f32 v6, v2, v1 :: v_dual_add_f32 v3, v3, v4
;   v_sub_f32_e32 v3, v6, v3
;   s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
;   v_mul_f32_e32 v1, v3, v2
;   v_mul_f32_e32 v4, v1, v4
;   global_store_b32 v0, v4, s[0:1]
;   s_endpgm
