; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The factors of a product of halves are not bfloats, though those are as wide.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.mfma.f32.16x16x16f16` with this signature
define <4 x float> @f() {
  %result = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x bfloat> zeroinitializer, <4 x bfloat> zeroinitializer, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  ret <4 x float> %result
}

; OUTPUT:
; matrix_factors_of_other_elements.ll:5:30: error: the intrinsic `@llvm.amdgcn.mfma.f32.16x16x16f16` with this signature is not supported on gfx942
