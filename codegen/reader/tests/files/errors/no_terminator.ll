; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A block must end in a terminator.
; CHECK: :6:1: error: the block before this has no terminator
define void @f() {
  add i32 1, 1
next:
  ret void
}

; OUTPUT:
; no_terminator.ll:6:1: error: the block before this has no terminator
