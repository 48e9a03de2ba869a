; RUN: comber-llc -mtriple=spirv64 -stop-after=expand-loops %s -o -
; An atomic on a byte is a loop of compare-exchanges on its word.
; SHOW: nothing
; CHECK-NOT: G_ATOMICRMW
; CHECK: CMPXCHG
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %r = atomicrmw add ptr addrspace(1) %p, i8 1 monotonic
  ret void
}
