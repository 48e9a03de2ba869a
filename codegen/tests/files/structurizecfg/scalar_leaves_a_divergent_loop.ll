; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; A uniform value that is used after a divergent loop is copied to each lane in every trip.
; CHECK: .LBB0_0:
; CHECK: v_mov_b32_e32 v{{[0-9]+}}, s
; CHECK: s_cbranch_execnz .LBB0_0
define i32 @f(i32 %x) {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 3
  %goes_on = icmp ult i32 %next, %x
  br i1 %goes_on, label %loop, label %end
end:
  ret i32 %count
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   s_mov_b64 s[0:1], exec
;   s_mov_b32 s2, 0
; .LBB0_0:
;   v_mov_b32_e32 v1, s2
;   s_add_i32 s2, s2, 3
;   v_cmp_lt_u32_e32 vcc, s2, v0
;   s_and_b64 exec, exec, vcc
;   s_cbranch_execnz .LBB0_0
;   s_mov_b64 exec, s[0:1]
;   v_mov_b32_e32 v0, v1
;   s_nop 0
;   s_setpc_b64 s[30:31]
