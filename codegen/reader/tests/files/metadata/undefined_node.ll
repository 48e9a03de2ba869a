; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A node that matters must be defined.
; CHECK: :33: error: `!7` is not defined
define void @f(ptr %p) {
  %v = load i32, ptr %p, !range !7
  ret void
}

; OUTPUT:
; undefined_node.ll:5:33: error: `!7` is not defined
