; RUN: not comber-llc -mcpu=gfx942 %s -o -
; If the target knows an intrinsic's name, the error blames the types.
; CHECK: :5:14: error: the intrinsic `@llvm.amdgcn.workitem.id.x` with this signature is not supported
define void @f() {
  call float @llvm.amdgcn.workitem.id.x()
  ret void
}

; OUTPUT:
; target_intrinsic_of_other_types.ll:5:14: error: the intrinsic `@llvm.amdgcn.workitem.id.x` with this signature is not supported on gfx942
