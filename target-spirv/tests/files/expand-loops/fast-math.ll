; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=expand-loops %s -o -
; With fast math, a shader keeps the device's instructions.
; CHECK-NOT: G_SELECT
; CHECK: G_FDIV
; CHECK-NOT: G_SELECT
; CHECK: G_FREM
; CHECK-NOT: G_SELECT
; CHECK: G_FSQRT
; CHECK-NOT: G_SELECT
; CHECK: G_FPOW
; CHECK-NOT: G_SELECT
; CHECK: G_FMA
; CHECK-NOT: G_SELECT
@v = addrspace(3) global float poison

define void @main() "hlsl.shader"="compute" {
  %a = load float, ptr addrspace(3) @v
  %q = fdiv fast float 3.0, %a
  %m = frem fast float %q, %a
  %s = call fast float @llvm.sqrt(float %m)
  %w = call fast float @llvm.pow(float %s, float %a)
  %r = call fast float @llvm.fma(float %w, float %a, float %a)
  store float %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(f32) = G_LOAD p3 @v :: (load (s32), addrspace 3)
;     %1:_(f32) = nnan ninf nsz arcp contract afn reassoc G_FDIV f32 0x40400000, %0
;     %2:_(f32) = nnan ninf nsz arcp contract afn reassoc G_FREM %1, %0
;     %3:_(f32) = nnan ninf nsz arcp contract afn reassoc G_FSQRT %2
;     %4:_(f32) = nnan ninf nsz arcp contract afn reassoc G_FPOW %3, %0
;     %5:_(f32) = nnan ninf nsz arcp contract afn reassoc G_FMA %4, %0, %0
;     G_STORE %5, p3 @v :: (store (s32), addrspace 3)
;     G_RETURN
