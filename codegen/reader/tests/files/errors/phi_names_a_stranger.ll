; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A phi may name only predecessors.
; CHECK: :7:3: error: the `phi` names a block that is not a predecessor
define void @f() {
  br label %a
a:
  phi i32 [ 1, %a ], [ 2, %0 ]
  ret void
}

; OUTPUT:
; phi_names_a_stranger.ll:7:3: error: the `phi` names a block that is not a predecessor
