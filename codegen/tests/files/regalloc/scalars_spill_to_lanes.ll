; RUN: comber-llc -mcpu=gfx1100 -verify-machineinstrs %s -o -
; SGPRs spill to the lanes of a VGPR.
; SHOW: nothing
; CHECK-NOT: scratch_
; CHECK: v_writelane_b32
; CHECK: v_readlane_b32
; CHECK-NOT: scratch_
define amdgpu_kernel void @k()  {
  %v0 = call <16 x i32> asm sideeffect "", "=s"()
  %v1 = call <16 x i32> asm sideeffect "", "=s"()
  %v2 = call <16 x i32> asm sideeffect "", "=s"()
  %v3 = call <16 x i32> asm sideeffect "", "=s"()
  %v4 = call <16 x i32> asm sideeffect "", "=s"()
  %v5 = call <16 x i32> asm sideeffect "", "=s"()
  %v6 = call <16 x i32> asm sideeffect "", "=s"()
  %v7 = call <16 x i32> asm sideeffect "", "=s"()
  call void asm sideeffect "", "s"(<16 x i32> %v0)
  call void asm sideeffect "", "s"(<16 x i32> %v1)
  call void asm sideeffect "", "s"(<16 x i32> %v2)
  call void asm sideeffect "", "s"(<16 x i32> %v3)
  call void asm sideeffect "", "s"(<16 x i32> %v4)
  call void asm sideeffect "", "s"(<16 x i32> %v5)
  call void asm sideeffect "", "s"(<16 x i32> %v6)
  call void asm sideeffect "", "s"(<16 x i32> %v7)
  ret void
}
