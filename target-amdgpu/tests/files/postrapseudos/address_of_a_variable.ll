; RUN: comber-llc -mcpu=gfx942 -stop-after=postrapseudos %s -o -
; A variable's address is a bundle, whose symbols say how far they lie from `s_getpc_b64`.
; CHECK: BUNDLE
; CHECK: S_GETPC_B64
; CHECK: S_ADD_U32 {{.*}}@word + 4
; CHECK: S_ADDC_U32 {{.*}}@word + 12
@word = internal addrspace(1) global i32 0

define amdgpu_kernel void @k() {
  store volatile i32 1, ptr addrspace(1) @word
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     BUNDLE implicit-def $sgpr0_sgpr1, implicit-def $scc {
;       $sgpr0_sgpr1 = S_GETPC_B64
;       $sgpr0 = S_ADD_U32 internal $sgpr0, target-flags(amdgpu-rel32-lo) @word + 4, implicit-def $scc
;       $sgpr1 = S_ADDC_U32 internal $sgpr1, target-flags(amdgpu-rel32-hi) @word + 12, implicit-def $scc, implicit internal $scc
;     }
;     $vgpr0 = V_MOV_B32_e32 0, implicit $exec
;     $vgpr1 = V_MOV_B32_e32 1, implicit $exec
;     GLOBAL_STORE_DWORD_SADDR $vgpr0, $vgpr1, $sgpr0_sgpr1, 0, 0, implicit $exec :: (volatile store (s32), addrspace 1)
;     S_ENDPGM 0
