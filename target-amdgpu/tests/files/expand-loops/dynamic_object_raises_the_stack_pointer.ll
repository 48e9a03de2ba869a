; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; The stack pointer rises to the highest top among the lanes.
; SHOW: nothing
; CHECK: @ballot
; CHECK: @readlane
; CHECK: @comber.set.stack.pointer
define void @f(i32 %size) {
  %object = alloca i8, i32 %size, addrspace(5)
  store volatile i8 0, ptr addrspace(5) %object
  ret void
}
