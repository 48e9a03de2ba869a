; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; After `s0x`, the highest bit that is set is the sign.
; CHECK: G_RETURN i32 -2
define i32 @f() {
  ret i32 s0xFE
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 -2
