; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; `!nontemporal` marks the access.
; CHECK: non-temporal store
define void @f(ptr %p) {
  store i32 0, ptr %p, !nontemporal !0
  ret void
}
!0 = !{i32 1}

; OUTPUT:
; body: |
;   bb.0:
;     G_STORE i32 0, %0 :: (non-temporal store (s32))
;     G_RETURN
