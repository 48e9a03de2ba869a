; RUN: comber-llc -mcpu=gfx1150 -stop-after=structurizecfg %s -o -
; This processor has a scalar addition of floats.
; CHECK: sreg_32{{.*}} = G_FADD
define float @f(float inreg %a, float inreg %b) {
  %sum = fadd float %a, %b
  ret float %sum
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:sreg_32(i32) = G_INTRINSIC intrinsic(@comber.scalar.input), i32 0
;     %1:sreg_32(i32) = G_INTRINSIC intrinsic(@comber.scalar.input), i32 1
;     %2:sreg_32(f32) = G_BITCAST %0
;     %3:sreg_32(f32) = G_BITCAST %1
;     %4:sreg_32(f32) = G_FADD %2, %3
;     %5:sreg_32(i32) = G_BITCAST %4
;     G_RETURN %5
