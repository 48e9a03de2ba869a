// Stores a table's first word, plus one, and uses most of what a file can hold.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.set out, 2

.macro address low, symbol
	s_getpc_b64 s[\low:\low+1]
	s_add_u32 s[\low], s[\low], \symbol@rel32@lo+4
	s_addc_u32 s[\low+1], s[\low+1], \symbol@rel32@hi+12
.endm

	.text
	.globl first
	.p2align 8
	.type first,@function
first:
	s_load_dwordx2 s[out:out+1], s[0:1], 0
	address 4, table
	s_load_dword s6, s[4:5], 0
1:	s_waitcnt lgkmcnt(0)
	s_cbranch_execz 1b
	s_cbranch_execz .Lend
	.irp n, 0, 1
	v_mov_b32 v\n, 0 /* address, then value */
	.endr
	.if out == 2
	v_add_u32_e64 v1, s6, 1
	.else
	.error "the pointer has moved"
	.endif
	s_mov_b32 s7, .Lend - first
	global_store_dword v0, v1, s[out:out+1]
.Lend:
	s_endpgm
	.size first, . - first

	.section .rodata,"a",@progbits
	.p2align 6
	.amdhsa_kernel first
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_kernarg_size 8
		.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
		.amdhsa_next_free_sgpr max(sgprs, 1)
		.amdhsa_accum_offset 4
	.end_amdhsa_kernel
	sgprs = 30
table:	.globl table
	.long 41, 0x2a
	.asciz "a;b\n"

	.data
	.p2align 3
pointer:
	.quad table + 4
	.local cleared
	.comm cleared, 16, 3

	.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: first ; the kernel
    .symbol: first.kd
    .args:
      - { .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 2
    .max_flat_workgroup_size: 64
...
	.end_amdgpu_metadata
