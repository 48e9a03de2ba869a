; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; An infinity may be written as a word.
; CHECK: 0xfc00
define half @f() {
  ret half -inf
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f16 0xfc00
