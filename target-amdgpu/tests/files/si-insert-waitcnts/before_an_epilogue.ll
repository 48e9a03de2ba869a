; RUN: comber-llc -mcpu=gfx1100 -mtriple=amdgcn-- %s -o -
; A shader waits for its loads before it runs on into its epilogue.
; CHECK: global_load_b32
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NOT: {{[sv]_}}
define amdgpu_ps float @f(ptr addrspace(1) %p) {
  %v = load float, ptr addrspace(1) %p
  ret float %v
}

; OUTPUT:
; f:
;   global_load_b32 v0, v[0:1], off
;   s_waitcnt vmcnt(0)
