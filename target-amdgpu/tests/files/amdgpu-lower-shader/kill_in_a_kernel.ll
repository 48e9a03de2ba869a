; RUN: not comber-llc -mcpu=gfx1100 %s -o -
; Only a pixel can be killed.
; CHECK: outside an `amdgpu_ps` function
define amdgpu_kernel void @k() {
  call void @llvm.amdgcn.kill(i1 false)
  ret void
}

; OUTPUT:
; kill_in_a_kernel.ll:5:3: error: this intrinsic outside an `amdgpu_ps` function is not supported
