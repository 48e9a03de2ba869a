; RUN: comber-llc -mcpu=gfx1100 %s -o -
; Where host memory lacks an atomic, it becomes a loop, unless the access is known not to go there.
; SHOW: nothing
; CHECK: anywhere:
; CHECK: global_atomic_cmpswap
; CHECK: on_the_device:
; CHECK: global_atomic_or
define i32 @anywhere(ptr addrspace(1) %p, i32 %x) {
  %old = atomicrmw or ptr addrspace(1) %p, i32 %x monotonic
  ret i32 %old
}

define i32 @on_the_device(ptr addrspace(1) %p, i32 %x) {
  %old = atomicrmw or ptr addrspace(1) %p, i32 %x monotonic, !amdgpu.no.fine.grained.memory !{}
  ret i32 %old
}
