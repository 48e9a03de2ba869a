; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The nesting of types has a limit.
; CHECK: error: this nesting is over the limit of 64 levels
define void @f() {
  alloca {{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{{i8}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}
  ret void
}

; OUTPUT:
; nesting.ll:5:74: error: this nesting is over the limit of 64 levels
