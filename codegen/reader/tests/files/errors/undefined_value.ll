; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A value that nothing defines is an error at its use.
; CHECK: undefined_value.ll:5:11: error:
define i32 @f() {
  ret i32 %missing
}

; OUTPUT:
; undefined_value.ll:5:11: error: `%missing` is not defined
