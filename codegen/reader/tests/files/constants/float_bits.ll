; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `f0x` gives the bits of a float in its own format.
; CHECK: 0x3fb8aa3b
define float @f() {
  ret float f0x3FB8AA3B
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x3fb8aa3b
