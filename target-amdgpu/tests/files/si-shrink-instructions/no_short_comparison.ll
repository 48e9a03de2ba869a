; RUN: comber-llc -mcpu=gfx1201 %s -o -
; RDNA4 has no `s_cmpk`.
; CHECK: s_cmp_lt_i32 {{.*}}0x3e8
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %is_small = icmp slt i32 %n, 1000
  %word = select i1 %is_small, i32 3, i32 %n
  store i32 %word, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; k:
;   s_load_b96 s[0:2], s[0:1], 0x0
;   v_mov_b32_e32 v0, 0
;   s_wait_kmcnt 0x0
;   s_cmp_lt_i32 s2, 0x3e8
;   s_cselect_b32 s2, 3, s2
;   s_delay_alu instid0(SALU_CYCLE_1)
;   v_mov_b32_e32 v1, s2
;   global_store_b32 v0, v1, s[0:1]
;   s_endpgm
