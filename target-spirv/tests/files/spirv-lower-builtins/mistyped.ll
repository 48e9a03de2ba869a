; RUN: not comber-llc -mtriple=spirv64 %s -o -
; A builtin must have the types that its name spells.
; CHECK: `_Z3cosd` with these arguments
declare float @_Z3cosd(float)

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = call float @_Z3cosd(float 1.0)
  ret void
}

; OUTPUT:
; mistyped.ll:7:3: error: the builtin `_Z3cosd` with these arguments is not supported
