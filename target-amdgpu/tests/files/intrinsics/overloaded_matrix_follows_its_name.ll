; RUN: not comber-llc -mcpu=gfx1100 %s -o -
; LLVM overloads this product on any float, but its name says that the factors are halves.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.wmma.f32.16x16x16.f16` with this signature
define <8 x float> @f() {
  %result = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x bfloat> zeroinitializer, <16 x bfloat> zeroinitializer, <8 x float> zeroinitializer)
  ret <8 x float> %result
}

; OUTPUT:
; overloaded_matrix_follows_its_name.ll:5:30: error: the intrinsic `@llvm.amdgcn.wmma.f32.16x16x16.f16` with this signature is not supported on gfx1100
