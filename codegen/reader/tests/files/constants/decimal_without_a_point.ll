; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A decimal with an exponent needs no point.
; CHECK: 0x3dcccccd
define float @f() {
  ret float 1e-01
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x3dcccccd
