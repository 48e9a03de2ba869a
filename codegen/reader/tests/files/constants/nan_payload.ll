; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A NaN may state its payload.
; CHECK: 0x7fc0003f
define float @f() {
  ret float +nan(0x3F)
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x7fc0003f
