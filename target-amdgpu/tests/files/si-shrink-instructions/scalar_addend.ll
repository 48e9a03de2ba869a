; RUN: comber-llc -mcpu=gfx1100 -mattr=+real-true16 %s -o -
; RUN: comber-llc -mcpu=gfx1100 -mattr=-real-true16 %s -o -
; A multiply-add does not accumulate onto a scalar addend.
; CHECK-NOT: v_fmac
; CHECK: v_fma_f16
; CHECK-NOT: v_fmac
; CHECK: v_fma_f16
; CHECK-NOT: v_fmac
define amdgpu_kernel void @k(ptr addrspace(1) %p, half %y) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %item
  %x = load half, ptr addrspace(1) %own
  %result = call half @llvm.fma.f16(half %x, half 2.0, half %y)
  store half %result, ptr addrspace(1) %own
  ret void
}

; OUTPUT:
; $ comber-llc -mcpu=gfx1100 -mattr=+real-true16 %s -o -
; k:
;   s_clause 0x1
;   s_load_b64 s[4:5], s[0:1], null
;   s_load_b32 s6, s[0:1], 0x8
;   v_and_b32_e32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_u16 v1, v0, s[4:5]
;   s_and_b32 s6, s6, 0xffff
;   s_waitcnt vmcnt(0)
;   v_fma_f16 v1.l, v1.l, 2.0, s6
;   global_store_b16 v0, v1, s[4:5]
;   s_endpgm
; $ comber-llc -mcpu=gfx1100 -mattr=-real-true16 %s -o -
; k:
;   s_clause 0x1
;   s_load_b64 s[4:5], s[0:1], null
;   s_load_b32 s6, s[0:1], 0x8
;   v_and_b32_e32 v0, 0x3ff, v0
;   s_delay_alu instid0(VALU_DEP_1)
;   v_lshlrev_b32_e32 v0, 2, v0
;   s_waitcnt lgkmcnt(0)
;   global_load_u16 v1, v0, s[4:5]
;   s_and_b32 s6, s6, 0xffff
;   s_waitcnt vmcnt(0)
;   v_fma_f16 v1, v1, 2.0, s6
;   global_store_b16 v0, v1, s[4:5]
;   s_endpgm
