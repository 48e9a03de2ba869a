; RUN: comber-llc -mcpu=gfx942 %s -o -
; A pointer in an initializer is its symbol and an offset.
; SHOW: all
; CHECK: .quad words+4
@words = internal addrspace(4) constant [2 x i32] [i32 1, i32 2]
@pointer = addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @words, i64 4)

; OUTPUT:
;   .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
;   .amdhsa_code_object_version 6
;   .globl pointer
;   .section .data
;   .p2align 3
;   .type pointer,@object
; pointer:
;   .quad words+4
;   .size pointer, .-pointer
;
;   .section .rodata
;   .p2align 2
;   .type words,@object
; words:
;   .byte 1, 0, 0, 0, 2, 0, 0, 0
;   .size words, .-words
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
