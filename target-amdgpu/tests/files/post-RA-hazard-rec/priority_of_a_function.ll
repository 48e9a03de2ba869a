; RUN: comber-llc -mcpu=gfx1150 -mtriple=amdgcn-- %s -o -
; A function that kernels call keeps its priority, even if it makes calls itself.
; SHOW: nothing
; CHECK-NOT: s_setprio
; CHECK: s_swappc_b64
; CHECK-NOT: s_setprio
declare void @g()

define void @f() {
  call void @g()
  ret void
}
