; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The entry block has no predecessors.
; CHECK: :6:3: error: a branch cannot go to the entry block
define void @f() {
entry:
  br label %entry
next:
  ret void
}

; OUTPUT:
; branch_to_the_entry.ll:6:3: error: a branch cannot go to the entry block
