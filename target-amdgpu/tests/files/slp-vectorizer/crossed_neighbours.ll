; RUN: comber-llc -mcpu=gfx942 %s -o -
; Neighbouring floats are computed in pairs, with no move even where they cross.
; CHECK-NOT: v_mov
; CHECK: v_pk_mul_f32
; CHECK-NOT: v_mov
; CHECK: v_pk_add_f32
; CHECK-NOT: v_mov
define amdgpu_kernel void @k(ptr addrspace(1) %p, float %scale) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr <2 x float>, ptr addrspace(1) %p, i32 %item
  %second = getelementptr float, ptr addrspace(1) %first, i32 1
  %x = load float, ptr addrspace(1) %first
  %y = load float, ptr addrspace(1) %second
  %x.scaled = fmul float %x, %scale
  %x.result = fsub float %x.scaled, %y
  %y.scaled = fmul float %y, %scale
  %y.result = fsub float %y.scaled, %x
  store float %x.result, ptr addrspace(1) %first
  store float %y.result, ptr addrspace(1) %second
  ret void
}

; OUTPUT:
; k:
;   s_load_dwordx2 s[4:5], s[0:1], 0x0
;   s_load_dword s6, s[0:1], 0x8
;   v_lshlrev_b32_e32 v0, 3, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_dwordx2 v[2:3], v0, s[4:5]
;   s_waitcnt vmcnt(0)
;   v_pk_mul_f32 v[4:5], v[2:3], s[6:7] op_sel_hi:[1,0]
;   s_nop 0
;   v_pk_add_f32 v[2:3], v[4:5], v[2:3] op_sel:[0,1] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
;   global_store_dwordx2 v0, v[2:3], s[4:5]
;   s_endpgm
