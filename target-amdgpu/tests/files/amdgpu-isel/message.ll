; RUN: comber-llc -mcpu=gfx942 %s -o -
; RUN: comber-llc -mcpu=gfx1100 %s -o -
; A message takes its payload in M0.
; CHECK:  m0, 
; CHECK: s_sendmsg sendmsg(MSG_INTERRUPT)
; CHECK:  m0, 
; CHECK: s_sendmsg sendmsg(MSG_INTERRUPT)
define amdgpu_kernel void @k() {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %item)
  ret void
}

; OUTPUT:
; $ comber-llc -mcpu=gfx942 %s -o -
; k:
;   v_readfirstlane_b32 s0, v0
;   s_mov_b32 m0, s0
;   s_nop 0
;   s_sendmsg sendmsg(MSG_INTERRUPT)
;   s_endpgm
; $ comber-llc -mcpu=gfx1100 %s -o -
; k:
;   v_and_b32_e32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_readfirstlane_b32 s0, v0
;   s_mov_b32 m0, s0
;   s_sendmsg sendmsg(MSG_INTERRUPT)
;   s_endpgm
