; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A decimal is rounded to the nearest `float`.
; CHECK: 0x3dcccccd
define float @f() {
  ret float 1.000000e-01
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x3dcccccd
