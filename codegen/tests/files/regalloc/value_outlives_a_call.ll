; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; A value that outlives a call moves to a preserved register, which the function saves.
; CHECK: scratch_store_dword off, v41
; CHECK: v_mov_b32_e32 v41, v1
; CHECK: s_swappc_b64
; CHECK: v_add_u32_e32 v0, {{.*}}v41
declare i32 @g(i32)
define i32 @f(i32 %x, i32 %y) {
  %called = call i32 @g(i32 %x)
  %sum = add i32 %called, %y
  ret i32 %sum
}

; OUTPUT:
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   s_or_saveexec_b64 s[42:43], -1
;   scratch_store_dword off, v40, s32
;   s_mov_b64 exec, s[42:43]
;   scratch_store_dword off, v41, s32 offset:4
;   v_writelane_b32 v40, s33, 0
;   v_writelane_b32 v40, s34, 1
;   v_writelane_b32 v40, s35, 2
;   s_mov_b32 s33, s32
;   s_add_i32 s32, s32, 16
;   s_getpc_b64 s[0:1]
;   s_add_u32 s0, s0, g@gotpcrel32@lo+4
;   s_addc_u32 s1, s1, g@gotpcrel32@hi+12
;   s_load_dwordx2 s[2:3], s[0:1], 0x0
;   s_mov_b32 s34, s30
;   s_mov_b32 s35, s31
;   v_mov_b32_e32 v41, v1
;   s_waitcnt lgkmcnt(0)
;   s_mov_b32 s30, s2
;   s_mov_b32 s31, s3
;   s_swappc_b64 s[30:31], s[30:31]
;   s_mov_b64 s[30:31], s[34:35]
;   s_mov_b32 s32, s33
;   v_readlane_b32 s33, v40, 0
;   v_readlane_b32 s34, v40, 1
;   v_readlane_b32 s35, v40, 2
;   v_add_u32_e32 v0, v0, v41
;   s_or_saveexec_b64 s[42:43], -1
;   scratch_load_dword v40, off, s32
;   s_mov_b64 exec, s[42:43]
;   scratch_load_dword v41, off, s32 offset:4
;   s_waitcnt vmcnt(0)
;   s_setpc_b64 s[30:31]
