; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A struct of one field is not that field.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.rcp.f32` with this signature
define { float } @f() {
  %result = call { float } @llvm.amdgcn.rcp.f32(float 2.0)
  ret { float } %result
}

; OUTPUT:
; result_wrapped_in_a_struct.ll:5:28: error: the intrinsic `@llvm.amdgcn.rcp.f32` with this signature is not supported on gfx942
