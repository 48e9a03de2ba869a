; RUN: comber-llc -mcpu=gfx942 %s -o -
; A variable of zeros takes no room in the file.
; SHOW: all
; CHECK: .bss
; CHECK: .zero 64
@zeroed = addrspace(1) global [64 x i8] zeroinitializer

; OUTPUT:
;   .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
;   .amdhsa_code_object_version 6
;   .globl zeroed
;   .section .bss
;   .p2align 0
;   .type zeroed,@object
; zeroed:
;   .zero 64
;   .size zeroed, .-zeroed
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
