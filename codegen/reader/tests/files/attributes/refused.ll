; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An attribute that asks for code which comber does not make is refused, not dropped.
; CHECK: :18: error: the attribute `"trap-func-name"` is not supported
define void @f() {
  call void @f() "trap-func-name"="handler"
  ret void
}

; OUTPUT:
; refused.ll:5:18: error: the attribute `"trap-func-name"` is not supported
