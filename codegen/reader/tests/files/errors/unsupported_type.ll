; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A type that MIR cannot express is named.
; CHECK: :5:8: error: the type `fp128` here is not supported
define void @f(ptr %p) {
  load fp128, ptr %p
  ret void
}

; OUTPUT:
; unsupported_type.ll:5:8: error: the type `fp128` here is not supported
