; RUN: comber-llc -mcpu=gfx1100 -verify-machineinstrs %s -o -
; Neighbouring VGPRs go to scratch in one store.
; CHECK: scratch_store_b128
; CHECK: scratch_load_b128
define amdgpu_kernel void @k() "amdgpu-num-vgpr"="16" {
  %v0 = call <8 x i32> asm sideeffect "", "=v"()
  %v1 = call <8 x i32> asm sideeffect "", "=v"()
  %v2 = call <8 x i32> asm sideeffect "", "=v"()
  call void asm sideeffect "", "v"(<8 x i32> %v0)
  call void asm sideeffect "", "v"(<8 x i32> %v1)
  call void asm sideeffect "", "v"(<8 x i32> %v2)
  ret void
}

; OUTPUT:
; k:
;   s_clause 0x1
;   scratch_store_b128 off, v[8:11], off
;   scratch_store_b128 off, v[12:15], off offset:16
;   s_clause 0x1
;   scratch_load_b128 v[0:3], off, off
;   scratch_load_b128 v[4:7], off, off offset:16
;   s_endpgm
