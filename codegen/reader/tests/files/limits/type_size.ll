; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The size of a type has a limit, and does not wrap.
; CHECK: :5:10: error: this type is over the limit of 281474976710656 bytes
define void @f() {
  alloca [4294967296 x [4294967296 x i8]]
  ret void
}

; OUTPUT:
; type_size.ll:5:10: error: this type is over the limit of 281474976710656 bytes
