; RUN: comber-llc -mcpu=gfx1100 -mtriple=amdgcn-- %s -o -
; A branch to the epilogue goes to a label after the last instruction.
; CHECK: s_cbranch_scc{{.}} .LBB
; CHECK: {{^}}.LBB{{.*}}:
; CHECK-NOT: {{[sv]_}}
define amdgpu_ps float @f(float %a, i32 inreg %choice, ptr addrspace(1) %p) {
  %is_stored = icmp eq i32 %choice, 0
  br i1 %is_stored, label %store, label %end
store:
  store volatile float %a, ptr addrspace(1) %p
  br label %end
end:
  ret float %a
}

; OUTPUT:
; f:
;   s_cmp_eq_u32 s0, 0
;   s_cbranch_scc0 .LBB0_0
;   global_store_b32 v[1:2], v0, off dlc
;   s_waitcnt_vscnt null, 0x0
; .LBB0_0:
