; RUN: comber-llc -mcpu=gfx942 %s -o -
; A loop takes one branch a trip, and falls through to its exit.
; CHECK-NOT: s_branch
; CHECK: s_cbranch_scc
; CHECK-NOT: branch
; CHECK: s_endpgm
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %end
end:
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v0, 0
;   s_load_dwordx2 s[4:5], s[0:1], 0x0
;   s_load_dword s6, s[0:1], 0x8
;   s_mov_b32 s0, 0
; .LBB0_0:
;   v_mov_b32_e32 v1, s0
;   s_add_i32 s0, s0, 1
;   s_waitcnt lgkmcnt(0)
;   global_store_dword v0, v1, s[4:5] sc0 sc1
;   s_waitcnt vmcnt(0)
;   s_cmp_lt_u32 s0, s6
;   s_cbranch_scc1 .LBB0_0
;   s_endpgm
