; RUN: comber-llc -mcpu=gfx942 -verify-machineinstrs %s -o -
; VGPRs spill to the AGPRs that are free.
; SHOW: nothing
; CHECK-NOT: scratch_
; CHECK: v_accvgpr_write_b32
; CHECK: v_accvgpr_read_b32
; CHECK-NOT: scratch_
define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="64,64" {
  %v0 = call <32 x i32> asm sideeffect "", "=v"()
  %v1 = call <32 x i32> asm sideeffect "", "=v"()
  %v2 = call <32 x i32> asm sideeffect "", "=v"()
  %v3 = call <32 x i32> asm sideeffect "", "=v"()
  %v4 = call <32 x i32> asm sideeffect "", "=v"()
  %v5 = call <32 x i32> asm sideeffect "", "=v"()
  %v6 = call <32 x i32> asm sideeffect "", "=v"()
  %v7 = call <32 x i32> asm sideeffect "", "=v"()
  %v8 = call <32 x i32> asm sideeffect "", "=v"()
  call void asm sideeffect "", "v"(<32 x i32> %v0)
  call void asm sideeffect "", "v"(<32 x i32> %v1)
  call void asm sideeffect "", "v"(<32 x i32> %v2)
  call void asm sideeffect "", "v"(<32 x i32> %v3)
  call void asm sideeffect "", "v"(<32 x i32> %v4)
  call void asm sideeffect "", "v"(<32 x i32> %v5)
  call void asm sideeffect "", "v"(<32 x i32> %v6)
  call void asm sideeffect "", "v"(<32 x i32> %v7)
  call void asm sideeffect "", "v"(<32 x i32> %v8)
  ret void
}
