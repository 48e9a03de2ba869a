; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; A fifth power is two squares and a product.
; CHECK-NOT: G_BR
; CHECK: G_FMUL
; CHECK: G_FMUL
; CHECK: G_FMUL
; CHECK-NOT: G_FMUL
define float @f(float %x) {
  %r = call float @llvm.powi(float %x, i32 5)
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = G_FMUL %0, %0
;     %2:_(f32) = G_FMUL %1, %1
;     %3:_(f32) = G_FMUL %2, %0
;     %4:_(f32) = COPY %3
;     G_RETURN %4
