; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A reduction reads one active lane in each iteration.
; CHECK: @ballot
; CHECK: PHI
; CHECK: @readlane
; CHECK: G_UMAX
define i32 @f(i32 %x) {
  %most = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %x, i32 0)
  ret i32 %most
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2
;     %1:_(i64) = G_INTRINSIC intrinsic(@ballot), i1 -1
;     G_BR %bb.2
;   bb.1:
;     %2:_(i32) = COPY %3
;     G_RETURN %2
;   bb.2:
;     successors: %bb.2, %bb.1
;     %4:_(i64) = PHI %1, %bb.0, %5, %bb.2
;     %6:_(i32) = PHI i32 0, %bb.0, %3, %bb.2
;     %7:_(i64) = nonzero G_CTTZ %4
;     %8:_(i32) = G_TRUNC %7
;     %9:_(i32) = G_INTRINSIC intrinsic(@readlane), %0, %8
;     %10:_(i64) = G_SUB %4, i64 1
;     %5:_(i64) = G_AND %4, %10
;     %3:_(i32) = G_UMAX %6, %9
;     %11:_(i1) = G_ICMP %5, i64 0, intpred(ne)
;     G_BRCOND %11, %bb.2, %bb.1
