; RUN: comber-llc -mcpu=gfx942:xnack- %s -o -
; A wait for a mark leaves the newer groups in flight, on the first trip and on later ones. The read of LDS and the
; fence wait for no asynchronous load by themselves.
; CHECK: .LBB0_0:
; CHECK: s_waitcnt vmcnt(2)
; CHECK-NOT: vmcnt
; CHECK: s_cbranch
; CHECK: s_waitcnt vmcnt(0)
@tile = addrspace(3) global [256 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) inreg %in, ptr addrspace(8) inreg %buffer, i32 inreg %trips) {
entry:
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.load.async.to.lds.p1(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 4, i32 256, i32 0)
  call void @llvm.amdgcn.load.async.to.lds.p1(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 4, i32 512, i32 0)
  call void @llvm.amdgcn.load.async.to.lds.p1(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 4, i32 768, i32 0)
  call void @llvm.amdgcn.asyncmark()
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %trip = phi i32 [ 0, %entry ], [ %next_trip, %loop ]
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  fence syncscope("workgroup") release
  %word = load i32, ptr addrspace(3) @tile
  %next = add i32 %sum, %word
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 4, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 4, i32 0, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  %next_trip = add i32 %trip, 1
  %is_done = icmp eq i32 %next_trip, %trips
  br i1 %is_done, label %exit, label %loop
exit:
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  store i32 %next, ptr addrspace(1) %in
  ret void
}

; OUTPUT:
; k:
;   s_load_dwordx8 s[4:11], s[0:1], 0x0
;   s_load_dword s0, s[0:1], 0x20
;   s_mov_b32 s1, 0
;   s_mov_b32 m0, s1
;   v_mov_b32_e32 v0, 0
;   s_waitcnt lgkmcnt(0)
;   global_load_lds_dword v0, s[4:5]
;   s_mov_b32 s1, 0
;   s_mov_b32 m0, s1
;   s_nop 0
;   global_load_lds_dword v0, s[4:5] offset:256
;   s_mov_b32 s1, 0
;   s_mov_b32 m0, s1
;   s_nop 0
;   global_load_lds_dword v0, s[4:5] offset:512
;   s_mov_b32 s1, 0
;   s_mov_b32 m0, s1
;   s_nop 0
;   global_load_lds_dword v0, s[4:5] offset:768
;   s_mov_b32 s1, 0
;   v_mov_b32_e32 v1, 0
; .LBB0_0:
;   s_waitcnt vmcnt(2)
;   ds_read_b32 v2, v0
;   s_mov_b32 s2, 0
;   s_mov_b32 m0, s2
;   s_nop 0
;   buffer_load_dword off, s[8:11], 0 lds
;   s_mov_b32 s2, 0
;   s_waitcnt lgkmcnt(0)
;   v_add_u32_e32 v1, v1, v2
;   s_mov_b32 m0, s2
;   s_nop 0
;   buffer_load_dword off, s[8:11], 4 lds
;   s_add_i32 s1, s1, 1
;   s_cmp_eq_u32 s1, s0
;   s_cbranch_scc0 .LBB0_0
;   s_waitcnt vmcnt(0)
;   v_mov_b32_e32 v0, 0
;   global_store_dword v0, v1, s[4:5]
;   s_endpgm
