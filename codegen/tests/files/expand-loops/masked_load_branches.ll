; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; Each element of a masked load is loaded only if it is on.
; SHOW: nothing
; CHECK: G_BRCOND
; CHECK: G_LOAD
; CHECK-NOT: G_MASKED_LOAD
define <2 x i32> @f(ptr addrspace(1) %p, <2 x i1> %mask) {
  %r = call <2 x i32> @llvm.masked.load(ptr addrspace(1) align 4 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %r
}
