; 25 instructions in about the proportions of compiled kernels. The benchmarks repeat them.
s_load_dwordx4 s[4:7], s[0:1], 0x10
s_waitcnt lgkmcnt(0)
s_add_u32 s8, s4, 0x1000
s_addc_u32 s9, s5, 0
s_and_saveexec_b64 s[2:3], vcc
s_cbranch_execz 12
v_mov_b32_e32 v17, s6
v_lshlrev_b32_e32 v2, 2, v0
v_add_u32_e32 v130, 0x4000, v2
v_lshl_add_u64 v[4:5], v[2:3], 2, s[4:5]
v_cmp_gt_i32_e32 vcc, s7, v130
v_cndmask_b32_e64 v6, 0, v17, s[2:3]
global_load_dwordx4 v[20:23], v[4:5], off offset:256
buffer_load_dword v24, v2, s[12:15], 0 offen offset:16
ds_read_b128 v[28:31], v130 offset:1024
s_waitcnt vmcnt(1) lgkmcnt(0)
v_mul_f32_e32 v40, v20, v28
v_fmac_f32_e32 v40, v21, v29
v_fma_f32 v41, -v22, |v30|, 1.0
v_pk_mul_f32 v[42:43], v[20:21], v[28:29] op_sel_hi:[1,0]
v_cvt_f16_f32_e32 v44, v41
v_mov_b32_dpp v45, v40 row_shr:1 row_mask:0xf bank_mask:0xf
v_mfma_f32_16x16x16_f16 a[0:3], v[20:21], v[28:29], a[0:3]
ds_write_b32 v130, v45
global_store_dword v2, v40, s[8:9]
