; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A vector of equal elements is one constant, in either spelling.
; CHECK: G_ADD <2 x i8> -1, <2 x i8> 3
define <2 x i8> @f() {
  %r = add <2 x i8> <i8 -1, i8 255>, splat (i8 3)
  ret <2 x i8> %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(<2 x i8>) = G_ADD <2 x i8> -1, <2 x i8> 3
;     G_RETURN %0
