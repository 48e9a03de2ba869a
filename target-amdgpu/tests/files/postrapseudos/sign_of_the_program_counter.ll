; RUN: comber-llc -mcpu=gfx1201 %s -o -
; RDNA4 gives only 48 bits of the program counter. The extension, and each wait, moves the symbols further from it.
; CHECK: s_getpc_b64
; CHECK: s_sext_i32_i16
; CHECK: word@rel32@lo+12
; CHECK: word@rel32@hi+24
; CHECK: s_getpc_b64
; CHECK: s_sext_i32_i16
@word = internal addrspace(1) global i64 0

define i64 @f() {
  store volatile i64 1, ptr addrspace(1) @word
  %pc = call i64 @llvm.amdgcn.s.getpc()
  ret i64 %pc
}

; OUTPUT:
; f:
;   s_wait_samplecnt 0x0
;   s_wait_bvhcnt 0x0
;   s_wait_loadcnt_dscnt 0x0
;   s_wait_kmcnt 0x0
;   s_wait_expcnt 0x0
;   s_getpc_b64 s[0:1]
;   s_wait_alu depctr_sa_sdst(0)
;   s_sext_i32_i16 s1, s1
;   s_add_co_u32 s0, s0, word@rel32@lo+12
;   s_wait_alu depctr_sa_sdst(0)
;   s_add_co_ci_u32 s1, s1, word@rel32@hi+24
;   v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 1
;   v_mov_b32_e32 v2, 0
;   s_getpc_b64 s[2:3]
;   s_wait_alu depctr_sa_sdst(0)
;   s_sext_i32_i16 s3, s3
;   v_mov_b32_e32 v3, s2
;   s_wait_alu depctr_sa_sdst(0)
;   v_mov_b32_e32 v4, s3
;   s_wait_storecnt 0x0
;   global_store_b64 v0, v[1:2], s[0:1] scope:SCOPE_SYS
;   s_wait_storecnt 0x0
;   v_mov_b32_e32 v0, v3
;   v_mov_b32_e32 v1, v4
;   s_setpc_b64 s[30:31]
