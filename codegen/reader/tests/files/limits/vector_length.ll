; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The length of a vector has a limit.
; CHECK: :5:8: error: a vector of length 5000 is over the limit of 4096 elements
define void @f(ptr %p) {
  load <5000 x i8>, ptr %p
  ret void
}

; OUTPUT:
; vector_length.ll:5:8: error: a vector of length 5000 is over the limit of 4096 elements
