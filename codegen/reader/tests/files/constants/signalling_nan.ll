; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A signalling NaN that is written as a `double` does not become quiet.
; CHECK: 0x7fa00000
define float @f() {
  ret float 0x7FF4000000000000
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f32 0x7fa00000
