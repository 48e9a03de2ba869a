; RUN: comber-llc -mcpu=gfx942 %s -o -
; A function keeps its alignment.
; SHOW: all
; CHECK: .p2align 12
define void @f() align 4096 { ret void }

; OUTPUT:
;   .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
;   .amdhsa_code_object_version 6
;   .globl f
;   .text
;   .p2align 12
;   .type f,@function
; f:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   s_setpc_b64 s[30:31]
;   .size f, .-f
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
