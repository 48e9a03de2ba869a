; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=expand-loops %s -o -
; Without fast math, a shader does not rely on the device's instruction for this.
; SHOW: nothing
; CHECK-NOT: G_FPOW
; CHECK: G_SELECT
; CHECK-NOT: G_FPOW
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" {
  %a = load float, ptr addrspace(3) @v
  %r = call float @llvm.pow(float %a, float %a)
  store float %r, ptr addrspace(3) @v
  ret void
}
