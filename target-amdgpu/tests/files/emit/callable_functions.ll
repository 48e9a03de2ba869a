; RUN: comber-llc -mcpu=gfx942 %s -o -
; Only the functions that something can still call are emitted.
; SHOW: nothing
; CHECK-NOT: {{^(inlined|unoptimised|unused|discardable|__clang.*):}}
; CHECK: s_swappc_b64
; CHECK-NOT: s_swappc_b64
; CHECK-NOT: {{^(inlined|unoptimised|unused|discardable|__clang.*):}}
; CHECK: {{^}}apart:
; CHECK-NOT: {{^(inlined|unoptimised|unused|discardable|__clang.*):}}
; CHECK: {{^}}listed:
; CHECK-NOT: {{^(inlined|unoptimised|unused|discardable|__clang.*):}}
; CHECK: {{^}}replaceable:
; CHECK-NOT: {{^(inlined|unoptimised|unused|discardable|__clang.*):}}
; CHECK: {{^}}exported:
; CHECK-NOT: {{^(inlined|unoptimised|unused|discardable|__clang.*):}}
@table = addrspace(1) global ptr @listed

define amdgpu_kernel void @k() {
  call void @inlined()
  call void @unoptimised()
  call void @apart()
  ret void
}

define internal void @inlined() { ret void }
define internal void @unoptimised() noinline optnone { ret void }
define internal void @apart() noinline { ret void }
define internal void @unused() noinline { ret void }
define internal void @listed() { ret void }
define linkonce_odr void @discardable() { ret void }
define weak void @replaceable() { ret void }
define void @exported() { ret void }
define void @__clang_ocl_kern_imp_k() { ret void }
