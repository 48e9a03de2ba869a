; RUN: comber-llc -mcpu=gfx1100 -stop-after=amdgpu-lower-shader %s -o -
; A killed lane skips the rest, and a wave with no lane left still exports.
; CHECK-NOT: @kill
; CHECK: @ballot
; CHECK: @comber.export.nothing
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @f(float %x) {
  %lives = fcmp ogt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %lives)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2, %bb.1
;     %0:_(f32) = G_INTRINSIC intrinsic(@comber.vector.input), i32 0
;     %1:_(i1) = G_FCMP %0, f32 0x0, floatpred(ogt)
;     G_BRCOND %1, %bb.2, %bb.1
;   bb.1:
;     successors: %bb.3, %bb.4
;     %2:_(i1) = PHI i1 0, %bb.0, i1 -1, %bb.2
;     %3:_(i64) = G_INTRINSIC intrinsic(@ballot), %2
;     %4:_(i1) = G_ICMP %3, i64 0, intpred(eq)
;     G_BRCOND %4, %bb.3, %bb.4
;   bb.2:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.3:
;     successors: %bb.4
;     G_INTRINSIC intrinsic(@comber.export.nothing)
;     G_BR %bb.4
;   bb.4:
;     G_RETURN
