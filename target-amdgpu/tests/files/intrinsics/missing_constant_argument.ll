; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A dot product must say whether it clamps.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.udot4` with this signature
define i32 @f() {
  %result = call i32 @llvm.amdgcn.udot4(i32 1, i32 2, i32 3)
  ret i32 %result
}

; OUTPUT:
; missing_constant_argument.ll:5:22: error: the intrinsic `@llvm.amdgcn.udot4` with this signature is not supported on gfx942
