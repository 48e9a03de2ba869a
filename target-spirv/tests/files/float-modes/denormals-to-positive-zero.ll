; RUN: not comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; SPIR-V cannot flush to a positive zero.
; CHECK: the denormal mode `positive-zero`
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" "denormal-fp-math"="positive-zero" {
  %a = load float, ptr addrspace(3) @v
  %r = fadd float %a, %a
  store float %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; denormals-to-positive-zero.ll:6:13: error: the denormal mode `positive-zero` is not supported
