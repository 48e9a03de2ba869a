; RUN: not comber-llc -mcpu=gfx942 %s -o -
; An instruction that MIR cannot express is named.
; CHECK: :5:3: error: the instruction `va_arg` is not supported
define void @f(ptr %p) {
  va_arg ptr %p, i32
  ret void
}

; OUTPUT:
; unsupported_instruction.ll:5:3: error: the instruction `va_arg` is not supported
