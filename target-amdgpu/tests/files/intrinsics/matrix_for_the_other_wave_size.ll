; RUN: not comber-llc -mcpu=gfx1100 %s -o -
; An accumulator of four words is that of a wave of 64 lanes.
; CHECK: in wave32 on gfx1100
define <4 x float> @f() {
  %result = call <4 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> zeroinitializer, <16 x half> zeroinitializer, <4 x float> zeroinitializer)
  ret <4 x float> %result
}

; OUTPUT:
; matrix_for_the_other_wave_size.ll:5:3: error: this form of `llvm.amdgcn.wmma.f32.16x16x16.f16` in wave32 on gfx1100 is not supported
