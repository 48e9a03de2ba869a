; RUN: comber-llc -mcpu=gfx1100 -mtriple=amdgcn-- %s -o -
; A shader's epilogue gets every lane back.
; CHECK: global_store_b32
; CHECK: {{s_(or|mov)_b32 exec_lo.*}}
; CHECK-NOT: {{[sv]_}}
define amdgpu_ps float @f(float %a, i1 %is_stored, ptr addrspace(1) inreg %p) {
  br i1 %is_stored, label %store, label %end
store:
  store float %a, ptr addrspace(1) %p
  br label %end
end:
  ret float %a
}

; OUTPUT:
; f:
;   v_and_b32_e32 v1, 1, v1
;   s_delay_alu instid0(VALU_DEP_1)
;   v_cmp_ne_u32_e32 vcc_lo, 0, v1
;   s_and_saveexec_b32 s3, vcc_lo
;   v_mov_b32_e32 v1, 0
;   global_store_b32 v1, v0, s[0:1]
;   s_mov_b32 exec_lo, s3
