; RUN: not comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; Vulkan has no sine of doubles.
; CHECK: `GLSL.Sin` as `f64 (f64)`
@v = addrspace(3) global double poison

define void @main() "hlsl.shader"="compute" {
  %a = load double, ptr addrspace(3) @v
  %r = call double @llvm.sin(double %a)
  store double %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; double-sine.ll:8:3: error: `GLSL.Sin` as `f64 (f64)` is not supported
