; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A function in a section of its own is refused.
; CHECK: the section `mine` of `f` is not supported
define void @f() section "mine" { ret void }

; OUTPUT:
; section_of_a_function.ll:4:13: error: the section `mine` of `f` is not supported
