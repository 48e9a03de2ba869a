; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An integer does not stand for a float of its width.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.fmul.legacy` with this signature
define float @f() {
  %result = call float @llvm.amdgcn.fmul.legacy(i32 1, float 2.0)
  ret float %result
}

; OUTPUT:
; integer_for_a_float.ll:5:24: error: the intrinsic `@llvm.amdgcn.fmul.legacy` with this signature is not supported on gfx942
