; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `fast` stands for every fast-math flag.
; CHECK: nnan ninf nsz arcp contract afn reassoc G_FADD
define float @f(float %x) {
  %r = fadd fast float %x, %x
  ret float %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(f32) = nnan ninf nsz arcp contract afn reassoc G_FADD %0, %0
;     G_RETURN %1
