; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The pattern of a swizzle is an `i32`.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.ds.swizzle` with this signature
define i32 @f() {
  %result = call i32 @llvm.amdgcn.ds.swizzle(i32 1, i16 2)
  ret i32 %result
}

; OUTPUT:
; constant_of_another_width.ll:5:22: error: the intrinsic `@llvm.amdgcn.ds.swizzle` with this signature is not supported on gfx942
