; Doubles the word of each work-item.
.text
.globl double
.p2align 8
.type double,@function
double:
  s_load_dwordx2 s[2:3], s[0:1], 0
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  global_load_dword v1, v0, s[2:3]
  s_waitcnt vmcnt(0)
  v_add_u32 v1, v1, v1
  global_store_dword v0, v1, s[2:3]
  s_endpgm
.size double, . - double
; Instruction prefetch reads past the end, so `s_nop 0` pads it.
.p2alignl 6, 0xbf800000
.fill 256, 4, 0xbf800000

.rodata
.p2align 6
.amdhsa_kernel double
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 8
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 4
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: double
    .symbol: double.kd
    .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }]
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 64
    .wavefront_size: 64
    .sgpr_count: 10
    .vgpr_count: 2
.end_amdgpu_metadata
