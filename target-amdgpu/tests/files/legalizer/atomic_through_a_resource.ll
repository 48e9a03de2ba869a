; RUN: not comber-llc -mcpu=gfx942 %s -o -
; A resource is no address.
; CHECK: this access to address space 8
define i32 @f(ptr addrspace(8) inreg %p) {
  %old = atomicrmw add ptr addrspace(8) %p, i32 1 monotonic
  ret i32 %old
}

; OUTPUT:
; atomic_through_a_resource.ll:5:3: error: this access to address space 8 is not supported
