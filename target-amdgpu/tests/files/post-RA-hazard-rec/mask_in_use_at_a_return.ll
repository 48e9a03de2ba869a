; RUN: comber-llc -mcpu=gfx1100 -mattr=+wavefrontsize64 -filetype=asm %s -o -
; A caller from another compiler may rewrite VCC and read it without a wait, so the callee ends its use as a lane mask.
; SHOW: nothing
; CHECK: v_cndmask_b32_e64 {{.*}}, vcc
; CHECK: s_mov_b64 vcc, vcc
; CHECK: s_waitcnt_depctr depctr_sa_sdst(0)
; CHECK: s_setpc_b64
define i32 @f(i32 %x) {
  %is_low = icmp ult i32 %x, 5
  %chosen = select i1 %is_low, i32 7, i32 %x
  ret i32 %chosen
}
