; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-lower-builtins %s -o -
; A call for an id becomes an element of an input variable.
; CHECK-NOT: G_CALL
; CHECK: LoadBuiltIn
; CHECK-NOT: G_CALL
declare i64 @_Z13get_global_idj(i32)

define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %id = call i64 @_Z13get_global_idj(i32 1)
  store i64 %id, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(<3 x i64>) = G_INTRINSIC intrinsic(@LoadBuiltIn), 28
;     %3:_(i64) = G_EXTRACT_VECTOR_ELT %2, i32 1
;     G_STORE %3, %0 :: (store (s64), addrspace 1)
;     G_RETURN
