; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; Debug records and locations are passed unread, so their nodes need not exist.
; CHECK: G_ADD %0, i32 1
define i32 @f(i32 %x) {
  #dbg_value(i32 %x, !1, !DIExpression(), !2)
  %r = add i32 %x, 1, !dbg !3
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_ADD %0, i32 1
;     G_RETURN %1
