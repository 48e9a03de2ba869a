; RUN: comber-llc -mcpu=gfx1100 -verify-machineinstrs %s -o -
; Where the VGPRs are few, SGPRs go on to scratch, with every lane active.
; SHOW: nothing
; CHECK: s_mov_b32 exec_lo, -1
; CHECK: scratch_store_b32
; CHECK: s_mov_b32 exec_lo, s
define amdgpu_kernel void @k() "amdgpu-num-sgpr"="40" "amdgpu-num-vgpr"="12" {
  %v0 = call <16 x i32> asm sideeffect "", "=s"()
  %v1 = call <16 x i32> asm sideeffect "", "=s"()
  %v2 = call <16 x i32> asm sideeffect "", "=s"()
  %v3 = call <16 x i32> asm sideeffect "", "=s"()
  %v4 = call <16 x i32> asm sideeffect "", "=s"()
  %v5 = call <16 x i32> asm sideeffect "", "=s"()
  %v6 = call <16 x i32> asm sideeffect "", "=s"()
  %v7 = call <16 x i32> asm sideeffect "", "=s"()
  %v8 = call <16 x i32> asm sideeffect "", "=s"()
  %v9 = call <16 x i32> asm sideeffect "", "=s"()
  %v10 = call <16 x i32> asm sideeffect "", "=s"()
  %v11 = call <16 x i32> asm sideeffect "", "=s"()
  call void asm sideeffect "", "s"(<16 x i32> %v0)
  call void asm sideeffect "", "s"(<16 x i32> %v1)
  call void asm sideeffect "", "s"(<16 x i32> %v2)
  call void asm sideeffect "", "s"(<16 x i32> %v3)
  call void asm sideeffect "", "s"(<16 x i32> %v4)
  call void asm sideeffect "", "s"(<16 x i32> %v5)
  call void asm sideeffect "", "s"(<16 x i32> %v6)
  call void asm sideeffect "", "s"(<16 x i32> %v7)
  call void asm sideeffect "", "s"(<16 x i32> %v8)
  call void asm sideeffect "", "s"(<16 x i32> %v9)
  call void asm sideeffect "", "s"(<16 x i32> %v10)
  call void asm sideeffect "", "s"(<16 x i32> %v11)
  ret void
}
