; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `llvm.expect` is its first argument.
; CHECK: G_RETURN %0
define i32 @f(i32 %x) {
  %r = call i32 @llvm.expect.i32(i32 %x, i32 7)
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN %0
