; RUN: comber-llc -mcpu=gfx942 %s -o -
; A variable is kept if other objects can see it, or if something that is kept uses it.
; SHOW: all
; CHECK-NOT: {{unused|shared:}}
; CHECK: {{^}}used:
; CHECK-NOT: {{unused|shared:}}
@used = internal addrspace(4) constant [2 x i32] [i32 1, i32 2]
@unused = internal addrspace(4) constant i32 3
@shared = addrspace(3) global i32 poison
@pointer = addrspace(1) global ptr addrspace(4) @used

; OUTPUT:
;   .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
;   .amdhsa_code_object_version 6
;   .globl pointer
;   .section .data
;   .p2align 3
;   .type pointer,@object
; pointer:
;   .quad used+0
;   .size pointer, .-pointer
;
;   .section .rodata
;   .p2align 2
;   .type used,@object
; used:
;   .byte 1, 0, 0, 0, 2, 0, 0, 0
;   .size used, .-used
;
;   .text
;   .p2alignl 6, 0xbf800000
;   .fill 256, 4, 0xbf800000
;   .amdgpu_metadata
; ---
; amdhsa.kernels: []
; amdhsa.target: amdgcn-amd-amdhsa--gfx942
; amdhsa.version:
;   - 1
;   - 2
; ...
;   .end_amdgpu_metadata
