; RUN: not comber-llc -mcpu=gfx1100 %s -o -
; This is an intrinsic of its own, on halves. It is not the one on floats with a type suffix.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.interp.inreg.p10.f16` with this signature
define float @f() {
  %result = call float @llvm.amdgcn.interp.inreg.p10.f16(float 1.0, float 1.0, float 1.0, i1 true)
  ret float %result
}

; OUTPUT:
; longer_name_is_no_suffix.ll:5:24: error: the intrinsic `@llvm.amdgcn.interp.inreg.p10.f16` with this signature is not supported on gfx1100
