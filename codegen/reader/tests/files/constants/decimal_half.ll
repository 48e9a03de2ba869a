; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A decimal may be a `half`.
; CHECK: 0x3e00
define half @f() {
  ret half 1.5
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN f16 0x3e00
