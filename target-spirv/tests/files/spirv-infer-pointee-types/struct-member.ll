; RUN: comber-llc -mtriple=spirv64 -stop-after=spirv-infer-pointee-types %s -o -
; A constant offset in a struct names a member.
; CHECK: OpInBoundsAccessChain
; CHECK-NOT: OpBitcast
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %s = alloca { float, i32 }
  %q = getelementptr i8, ptr %s, i64 4
  store i32 %x, ptr %q
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(target("comber.pointer", {f32, i32}, 0)) = G_FRAME_INDEX %stack.0
;     %3:_(target("comber.pointer", i32, 0)) = G_INTRINSIC intrinsic(@OpInBoundsAccessChain), %2, i32 1
;     G_STORE %1, %3 :: (store (s32))
;     G_RETURN
