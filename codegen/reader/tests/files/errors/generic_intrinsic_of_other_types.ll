; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A target-independent intrinsic with wrong types is bad input.
; CHECK: :5:12: error: wrong signature for the intrinsic `@llvm.fabs.f32`
define void @f(i32 %x) {
  call i32 @llvm.fabs.f32(i32 %x)
  ret void
}

; OUTPUT:
; generic_intrinsic_of_other_types.ll:5:12: error: wrong signature for the intrinsic `@llvm.fabs.f32`
