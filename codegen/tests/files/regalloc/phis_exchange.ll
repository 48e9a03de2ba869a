; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; Two phis that exchange their values do so in place.
; CHECK: v_swap_b32
define void @f(ptr addrspace(3) %p, i32 %x, i32 %y, i32 inreg %trips) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %x, %entry ], [ %right, %loop ]
  %right = phi i32 [ %y, %entry ], [ %left, %loop ]
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %left, ptr addrspace(3) %p
  %next = add i32 %trip, 1
  %goes_on = icmp ult i32 %next, %trips
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   s_mov_b32 s1, 0
; .LBB0_0:
;   ds_write_b32 v0, v1
;   s_add_i32 s1, s1, 1
;   s_cmp_lt_u32 s1, s0
;   s_cbranch_scc0 .LBB0_1
;   v_swap_b32 v1, v2
;   s_branch .LBB0_0
; .LBB0_1:
;   s_waitcnt lgkmcnt(0)
;   s_setpc_b64 s[30:31]
