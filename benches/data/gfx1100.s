; 25 instructions in about the proportions of compiled kernels. The benchmarks repeat them.
s_load_b128 s[4:7], s[0:1], 0x10
s_waitcnt lgkmcnt(0)
s_add_u32 s8, s4, 0x1000
s_addc_u32 s9, s5, 0
s_and_saveexec_b32 s2, vcc_lo
s_cbranch_execz 12
v_dual_mov_b32 v17, s6 :: v_dual_lshlrev_b32 v2, 2, v0
s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
v_add_nc_u32_e32 v130, 0x4000, v2
v_add_co_u32 v4, vcc_lo, s4, v2
v_cmp_gt_i32_e32 vcc_lo, s7, v130
v_cndmask_b32_e64 v6, 0, v17, s2
global_load_b128 v[20:23], v[4:5], off offset:256
buffer_load_b32 v24, v2, s[12:15], 0 offen offset:16
ds_load_b128 v[28:31], v130 offset:1024
s_waitcnt vmcnt(1) lgkmcnt(0)
v_mul_f32_e32 v40, v20, v28
v_fmac_f32_e32 v40, v21, v29
v_fma_f32 v41, -v22, |v30|, 1.0
v_pk_mul_f16 v42, v20, v28 op_sel_hi:[1,0]
v_cvt_f16_f32_e32 v44.l, v41
v_mov_b32_dpp v45, v40 row_shr:1 row_mask:0xf bank_mask:0xf
v_wmma_f32_16x16x16_f16 v[48:55], v[20:27], v[28:35], v[48:55]
ds_store_b32 v130, v45
global_store_b32 v2, v40, s[8:9]
