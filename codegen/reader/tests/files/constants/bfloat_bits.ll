; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `0xR` gives the bits of a `bfloat`.
; CHECK: 0x3f80
define bfloat @f() {
  ret bfloat 0xR3F80
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN bf16 0x3f80
