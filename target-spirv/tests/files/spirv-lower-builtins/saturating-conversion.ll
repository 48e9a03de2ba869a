; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-lower-builtins %s -o -
; A conversion of integers saturates by clamping at both ends.
; CHECK: G_SMAX
; CHECK: G_SMIN
; CHECK: G_TRUNC
declare i8 @_Z16convert_char_sati(i32)

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = call i8 @_Z16convert_char_sati(i32 %x)
  store i8 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(i32) = G_SMAX %1, i32 -128
;     %3:_(i32) = G_SMIN %2, i32 127
;     %4:_(i8) = G_TRUNC %3
;     G_STORE %4, %0 :: (store (s8), addrspace 1)
;     G_RETURN
