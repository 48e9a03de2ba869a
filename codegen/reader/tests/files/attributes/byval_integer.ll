; RUN: not comber-llc -mcpu=gfx942 %s -o -
; Only a pointer can be passed `byval`.
; CHECK: error: only a pointer can be `byval`
define void @f(i32 byval(i32) %x) {
  ret void
}

; OUTPUT:
; byval_integer.ll:4:16: error: only a pointer can be `byval`, `byref` or `sret`
