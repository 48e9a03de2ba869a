; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The size of a stack object has a limit.
; CHECK: :5:3: error: an `alloca` of 4294967296 bytes is over the limit of 268435456 bytes
define void @f() {
  alloca [4294967296 x i8]
  ret void
}

; OUTPUT:
; stack_object.ll:5:3: error: an `alloca` of 4294967296 bytes is over the limit of 268435456 bytes
