; RUN: comber-llc -mcpu=gfx942 -mtriple=amdgcn-- %s -o -
; A kernel for no operating system has no descriptor.
; SHOW: all
; CHECK: k:
; CHECK-NOT: amdhsa
define amdgpu_kernel void @k() { ret void }

; OUTPUT:
;   .globl k
;   .text
;   .p2align 8
;   .type k,@function
; k:
;   s_endpgm
;   .size k, .-k
;
