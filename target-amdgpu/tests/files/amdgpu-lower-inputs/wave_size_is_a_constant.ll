; RUN: comber-llc -mcpu=gfx1100 -stop-after=amdgpu-lower-inputs %s -o -
; The optimiser gets to see the wave size.
; CHECK-NOT: wavefrontsize
; CHECK: 32
define i32 @f() {
  %result = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:_(i32) = COPY i32 32
;     G_RETURN %0
