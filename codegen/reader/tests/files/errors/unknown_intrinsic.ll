; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An intrinsic that is unknown is not blamed on its signature.
; CHECK: :5:13: error: the intrinsic `@llvm.unheard.of` is not supported
define void @f() {
  call void @llvm.unheard.of()
  ret void
}

; OUTPUT:
; unknown_intrinsic.ll:5:13: error: the intrinsic `@llvm.unheard.of` is not supported
