; RUN: comber-llc -mtriple=spirv64 -stop-after=legalizer %s -o -
; An insertion does not change a vector that something else still reads.
; CHECK: G_STORE i32 2
; CHECK: G_STORE i32 1
define spir_kernel void @k(ptr addrspace(1) %p) {
  %a = insertelement <5 x i32> poison, i32 1, i32 0
  %b = insertelement <5 x i32> %a, i32 2, i32 0
  %new = extractelement <5 x i32> %b, i32 0
  %old = extractelement <5 x i32> %a, i32 0
  store volatile i32 %new, ptr addrspace(1) %p
  store volatile i32 %old, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE i32 2, %0 :: (volatile store (s32), addrspace 1)
;     G_STORE i32 1, %0 :: (volatile store (s32), addrspace 1)
;     G_RETURN
