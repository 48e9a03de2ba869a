; RUN: not comber-llc -mcpu=gfx1100 -verify-machineinstrs %s -o -
; An operand that is wider than the limit is an error at its instruction.
; CHECK: too_few_registers.ll:6:
; CHECK: more VGPRs at once
define amdgpu_kernel void @k() "amdgpu-num-vgpr"="16" {
  %v0 = call <32 x i32> asm sideeffect "", "=v"()
  call void asm sideeffect "", "v"(<32 x i32> %v0)
  ret void
}

; OUTPUT:
; too_few_registers.ll:6:3: error: this needs more VGPRs at once than the 16 that the function may use
