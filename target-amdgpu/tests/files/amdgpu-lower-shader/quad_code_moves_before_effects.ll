; RUN: comber-llc -mcpu=gfx1100 -stop-after=amdgpu-lower-shader %s -o -
; What needs the helper lanes comes before any store, which they must not do.
; CHECK: @wqm
; CHECK: G_STORE
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps float @f(float %x, ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  %whole = call float @llvm.amdgcn.wqm.f32(float %x)
  ret float %whole
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(f32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(f32) = G_INTRINSIC intrinsic(@wqm), %0
;     %2:_(p1) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     G_STORE i32 1, %2 :: (store (s32), addrspace 1)
;     G_RETURN %1
