; RUN: comber-llc -mcpu=gfx942 %s -o -
; A scalar buffer load keeps an unaligned sum whole, since hardware rounds each part down.
; CHECK: s_buffer_load_dword
; CHECK-NOT: offset:0x2
define amdgpu_kernel void @k(ptr addrspace(1) %p, <4 x i32> %buffer, i32 %start) {
  %offset = add nuw i32 %start, 2
  %word = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 %offset, i32 0)
  store i32 %word, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; k:
;   s_load_dword s2, s[0:1], 0x20
;   s_load_dwordx8 s[4:11], s[0:1], 0x0
;   v_mov_b32_e32 v0, 0
;   s_waitcnt lgkmcnt(0)
;   s_add_i32 s2, s2, 2
;   s_buffer_load_dword s2, s[8:11], s2 offset:0x0
;   s_waitcnt lgkmcnt(0)
;   v_mov_b32_e32 v1, s2
;   global_store_dword v0, v1, s[4:5]
;   s_endpgm
