; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A copy takes each side's alignment from its argument.
; CHECK: store (s128), align 8
; CHECK: load (s128), align 2
define void @f(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 2 %from, i64 16, i1 false)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     G_MEMCPY %0, %1, i64 16 :: (store (s128), align 8), (load (s128), align 2)
;     G_RETURN
