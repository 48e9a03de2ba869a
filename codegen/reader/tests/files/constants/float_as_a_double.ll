; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A `float` may be written as the bits of a `double`.
; CHECK: 0x3fc00000
define float @f() {
  ret float 0x3FF8000000000000
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x3fc00000
