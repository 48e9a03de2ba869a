; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `llvm.minimumnum` makes signalling NaNs quiet first.
; CHECK: G_FCANONICALIZE %0
; CHECK: G_FCANONICALIZE %1
; CHECK: G_FMINNUM
define float @f(float %x, float %y) {
  %r = call float @llvm.minimumnum.f32(float %x, float %y)
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %2:_(f32) = G_FCANONICALIZE %0
;     %3:_(f32) = G_FCANONICALIZE %1
;     %4:_(f32) = G_FMINNUM %2, %3
;     G_RETURN %4
