; RUN: comber-llc -mcpu=gfx942 -stop-after=legalizer %s -o -
; A fat pointer is a resource and an offset.
; SHOW: nothing
; CHECK: @buffer.load){{.*}}@BUFFER_LOAD_DWORD_OFFSET
define i32 @f(ptr addrspace(7) %p) {
  %x = load i32, ptr addrspace(7) %p
  ret i32 %x
}
