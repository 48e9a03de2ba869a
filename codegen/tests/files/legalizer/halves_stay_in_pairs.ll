; RUN: comber-llc -mcpu=gfx942 -stop-after=simplify %s -o -
; The target adds two halves at once.
; CHECK: <2 x f16>{{.*}}G_FADD
; CHECK-NOT: G_FADD
define <2 x half> @f(<2 x half> %x, <2 x half> %y) {
  %r = fadd <2 x half> %x, %y
  ret <2 x half> %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 1
;     %2:_(<2 x f16>) = G_BITCAST %0
;     %3:_(<2 x f16>) = G_BITCAST %1
;     %4:_(<2 x f16>) = G_FADD %2, %3
;     %5:_(i32) = G_BITCAST %4
;     G_RETURN %5
