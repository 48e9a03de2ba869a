; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A variable in a section of its own is refused.
; CHECK: the section `mine` of `v` is not supported
@v = addrspace(1) global i32 0, section "mine"

; OUTPUT:
; section_of_a_variable.ll:4:1: error: the section `mine` of `v` is not supported
