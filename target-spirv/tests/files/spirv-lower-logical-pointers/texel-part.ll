; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-lower-logical-pointers %s -o -
; A store to a part of a texel reads the rest first.
; CHECK: ReadTexel
; CHECK: WriteTexel
define void @main() "hlsl.shader"="compute" {
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %half = lshr i32 %id, 1
  %side = and i32 %id, 1
  %buffer = call target("spirv.Image", float, 5, 2, 0, 0, 2, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 2, 1) %buffer, i32 %half)
  %q = getelementptr float, ptr addrspace(11) %p, i32 1
  store float 2.0, ptr addrspace(11) %q
  store float 1.0, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(<3 x i32>) = G_INTRINSIC intrinsic(@LoadBuiltIn), 28
;     %1:_(i32) = G_EXTRACT_VECTOR_ELT %0, i32 0
;     %2:_(i32) = G_LSHR %1, i32 1
;     %3:_(target("comber.pointer", target("comber.image", 9, 1), 31)) = G_INTRINSIC intrinsic(@Binding), 0, 0, 0, 1, 0
;     %4:_(<4 x f32>) = G_INTRINSIC intrinsic(@ReadTexel), %3, %2
;     %5:_(<4 x f32>) = G_INSERT_VECTOR_ELT %4, f32 0x40000000, i32 1
;     G_INTRINSIC intrinsic(@WriteTexel), %3, %2, %5
;     %6:_(target("comber.pointer", target("comber.image", 9, 1), 31)) = G_INTRINSIC intrinsic(@Binding), 0, 0, 0, 1, 0
;     %7:_(<4 x f32>) = G_INTRINSIC intrinsic(@ReadTexel), %6, %2
;     %8:_(<4 x f32>) = G_INSERT_VECTOR_ELT %7, f32 0x3f800000, i32 0
;     G_INTRINSIC intrinsic(@WriteTexel), %6, %2, %8
;     G_RETURN
