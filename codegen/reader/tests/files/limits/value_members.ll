; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An array that is a value has a limit on its members.
; CHECK: :5:8: error: a value of this type is over the limit of 4096 members
define void @f(ptr %p) {
  load [5000 x i8], ptr %p
  ret void
}

; OUTPUT:
; value_members.ll:5:8: error: a value of this type is over the limit of 4096 members
