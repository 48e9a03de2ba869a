; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-lower-logical-pointers %s -o -
; A variable is an array of its narrowest access, so a wider one takes several.
; CHECK: G_STORE {{.*}}(s16)
; CHECK: G_STORE {{.*}}(s16)
; CHECK: G_STORE {{.*}}(s16)
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
  store volatile i32 1, ptr addrspace(3) @v
  store volatile i16 2, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(<2 x i16>) = G_BITCAST i32 1
;     %1:_(target("comber.pointer", i16, 3)) = G_INTRINSIC intrinsic(@OpAccessChain), target("comber.pointer", [2 x i16], 3) @v, i32 0
;     %2:_(i16) = G_EXTRACT_VECTOR_ELT %0, i32 0
;     G_STORE %2, %1 :: (volatile store (s16), align 4, addrspace 3)
;     %3:_(target("comber.pointer", i16, 3)) = G_INTRINSIC intrinsic(@OpAccessChain), target("comber.pointer", [2 x i16], 3) @v, i32 1
;     %4:_(i16) = G_EXTRACT_VECTOR_ELT %0, i32 1
;     G_STORE %4, %3 :: (volatile store (s16), addrspace 3)
;     %5:_(target("comber.pointer", i16, 3)) = G_INTRINSIC intrinsic(@OpAccessChain), target("comber.pointer", [2 x i16], 3) @v, i32 0
;     G_STORE i16 2, %5 :: (volatile store (s16), addrspace 3)
;     G_RETURN
