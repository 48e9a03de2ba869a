; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; Breaks to one block keep no mask each, and cost one instruction to switch their lanes off.
; CHECK: s_andn1_saveexec_b64 s[4:5]
; CHECK: s_andn1_saveexec_b64 s[4:5]
; CHECK: s_andn1_saveexec_b64 s[4:5]
; CHECK: s_andn1_saveexec_b64 s[4:5]
define void @f(ptr addrspace(3) %p) {
  br label %step0
step0:
  %x0 = load volatile i32, ptr addrspace(3) %p
  %hit0 = icmp eq i32 %x0, 0
  br i1 %hit0, label %end, label %step1
step1:
  %x1 = load volatile i32, ptr addrspace(3) %p
  %hit1 = icmp eq i32 %x1, 1
  br i1 %hit1, label %end, label %step2
step2:
  %x2 = load volatile i32, ptr addrspace(3) %p
  %hit2 = icmp eq i32 %x2, 2
  br i1 %hit2, label %end, label %step3
step3:
  %x3 = load volatile i32, ptr addrspace(3) %p
  %hit3 = icmp eq i32 %x3, 3
  br i1 %hit3, label %end, label %step4
step4:
  %x4 = load volatile i32, ptr addrspace(3) %p
  %hit4 = icmp eq i32 %x4, 4
  br i1 %hit4, label %end, label %step0
end:
  ret void
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   s_mov_b64 s[0:1], exec
; .LBB0_0:
;   ds_read_b32 v1, v0
;   s_waitcnt lgkmcnt(0)
;   v_cmp_eq_u32_e32 vcc, 0, v1
;   s_andn1_saveexec_b64 s[4:5], vcc
;   s_cbranch_execz .LBB0_1
;   ds_read_b32 v1, v0
;   s_waitcnt lgkmcnt(0)
;   v_cmp_eq_u32_e32 vcc, 1, v1
;   s_andn1_saveexec_b64 s[4:5], vcc
;   s_cbranch_execz .LBB0_1
;   ds_read_b32 v1, v0
;   s_waitcnt lgkmcnt(0)
;   v_cmp_eq_u32_e32 vcc, 2, v1
;   s_andn1_saveexec_b64 s[4:5], vcc
;   s_cbranch_execz .LBB0_1
;   ds_read_b32 v1, v0
;   s_waitcnt lgkmcnt(0)
;   v_cmp_eq_u32_e32 vcc, 3, v1
;   s_andn1_saveexec_b64 s[4:5], vcc
;   s_cbranch_execz .LBB0_1
;   ds_read_b32 v1, v0
;   s_waitcnt lgkmcnt(0)
;   v_cmp_eq_u32_e32 vcc, 4, v1
;   s_andn1_saveexec_b64 s[4:5], vcc
;   s_cbranch_execnz .LBB0_0
; .LBB0_1:
;   s_mov_b64 exec, s[0:1]
;   s_nop 0
;   s_setpc_b64 s[30:31]
