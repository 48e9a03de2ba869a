; RUN: comber-llc -mcpu=gfx942 %s -o -
; A kernel for the HSA runtime has a descriptor.
; SHOW: all
; CHECK: .amdhsa_kernel k
define amdgpu_kernel void @k() { ret void }

; OUTPUT:
;   .amdgcn_target "amdgcn-amd-amdhsa--gfx942"
;   .amdhsa_code_object_version 6
;   .globl k
;   .text
;   .p2align 8
;   .type k,@function
; k:
;   s_endpgm
;   .size k, .-k
;
;   .text
;   .p2alignl 6, 0xbf800000
;   .fill 256, 4, 0xbf800000
;   .section .rodata
;   .p2align 6
;   .amdhsa_kernel k
;     .amdhsa_next_free_vgpr 1
;     .amdhsa_next_free_sgpr 0
;     .amdhsa_accum_offset 4
;     .amdhsa_reserve_vcc 0
;     .amdhsa_group_segment_fixed_size 0
;     .amdhsa_private_segment_fixed_size 0
;     .amdhsa_kernarg_size 0
;     .amdhsa_user_sgpr_count 0
;     .amdhsa_user_sgpr_dispatch_ptr 0
;     .amdhsa_user_sgpr_queue_ptr 0
;     .amdhsa_user_sgpr_kernarg_segment_ptr 0
;     .amdhsa_user_sgpr_dispatch_id 0
;     .amdhsa_user_sgpr_kernarg_preload_length 0
;     .amdhsa_user_sgpr_kernarg_preload_offset 0
;     .amdhsa_user_sgpr_private_segment_size 0
;     .amdhsa_uses_dynamic_stack 0
;     .amdhsa_enable_private_segment 0
;     .amdhsa_system_sgpr_workgroup_id_x 0
;     .amdhsa_system_sgpr_workgroup_id_y 0
;     .amdhsa_system_sgpr_workgroup_id_z 0
;     .amdhsa_system_sgpr_workgroup_info 0
;     .amdhsa_system_vgpr_workitem_id 0
;     .amdhsa_float_round_mode_32 0
;     .amdhsa_float_round_mode_16_64 0
;     .amdhsa_float_denorm_mode_32 3
;     .amdhsa_float_denorm_mode_16_64 3
;     .amdhsa_dx10_clamp 1
;     .amdhsa_ieee_mode 1
;     .amdhsa_fp16_overflow 0
;     .amdhsa_tg_split 0
;     .amdhsa_exception_fp_ieee_invalid_op 0
;     .amdhsa_exception_fp_denorm_src 0
;     .amdhsa_exception_fp_ieee_div_zero 0
;     .amdhsa_exception_fp_ieee_overflow 0
;     .amdhsa_exception_fp_ieee_underflow 0
;     .amdhsa_exception_fp_ieee_inexact 0
;     .amdhsa_exception_int_div_zero 0
;   .end_amdhsa_kernel
;   .amdgpu_metadata
; ---
; amdhsa.kernels:
;   - .agpr_count: 0
;     .args: []
;     .group_segment_fixed_size: 0
;     .kernarg_segment_align: 4
;     .kernarg_segment_size: 0
;     .max_flat_workgroup_size: 1024
;     .name: k
;     .private_segment_fixed_size: 0
;     .sgpr_count: 6
;     .sgpr_spill_count: 0
;     .symbol: k.kd
;     .uses_dynamic_stack: false
;     .vgpr_count: 1
;     .vgpr_spill_count: 0
;     .wavefront_size: 64
; amdhsa.target: amdgcn-amd-amdhsa--gfx942
; amdhsa.version:
;   - 1
;   - 2
; ...
;   .end_amdgpu_metadata
