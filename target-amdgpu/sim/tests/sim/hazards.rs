//! Wait states on CDNA, and the hazards of RDNA.

use comber_amdgpu_sim::Fault;

use crate::harness::{Gpu, Program};

/// The pair runs with exactly `needed` wait states between, and not with one fewer.
#[track_caller]
fn wait_states(first: &str, second: &str, needed: usize) {
    wait_states_on(Gpu::Gfx942, first, second, needed);
}

#[track_caller]
fn wait_states_on(gpu: Gpu, first: &str, second: &str, needed: usize) {
    let program = |nops: usize| Program::new(gpu, &format!("{first}; {} {second}", "s_nop 0;".repeat(nops)));
    program(needed).run().unwrap();
    if needed > 0 {
        let fault = program(needed - 1).fault();
        assert!(matches!(fault, Fault::MissingWaitStates { .. }), "{fault}");
    }
}

#[test]
fn scalar_results_of_the_valu() {
    let compare = "v_cmp_eq_u32 vcc, 0, v0";
    wait_states("v_mov_b32 v2, s4; s_nop 0; v_readfirstlane_b32 s4, v2", "global_load_dword v2, v1, s[4:5]", 5);
    wait_states(compare, "v_div_fmas_f32 v2, v0, v0, v0", 4);
    wait_states(compare, "v_readlane_b32 s10, v0, vcc_lo", 4);
    wait_states(compare, "v_cndmask_b32 v2, v0, v0, vcc", 2);
    wait_states(compare, "v_mov_b32 v2, src_vccz", 5);
    wait_states(compare, "s_mov_b32 s10, vcc_lo", 0);
    wait_states("v_cmpx_eq_u32 vcc, v0, v0", "v_mov_b32_dpp v2, v0 row_shr:1", 5);
    wait_states("v_cmpx_eq_u32 vcc, v0, v0", "v_readfirstlane_b32 s10, v0", 4);
}

#[test]
fn vector_results_of_the_valu() {
    wait_states("v_mov_b32 v2, 0", "v_mov_b32_dpp v3, v2 row_shr:1", 2);
    wait_states("v_mov_b32 v2, 0", "v_readlane_b32 s10, v2, 0", 1);
    wait_states("v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", 1);
    wait_states("v_rcp_f32 v2, v0", "v_sqrt_f32 v3, v2", 0);
    wait_states("v_mov_b32_sdwa v2, v0 dst_sel:WORD_1", "v_mov_b32 v3, v2", 1);
    wait_states("v_dot4_i32_i8 v2, v0, v0, v2", "v_dot4_i32_i8 v2, v0, v0, v2", 0);
    wait_states("v_dot4_i32_i8 v2, v0, v0, v2", "v_mov_b32 v3, v2", 3);
}

#[test]
fn memory_and_hardware_registers() {
    wait_states("global_store_dwordx4 v1, v[8:11], s[4:5]", "v_mov_b32 v9, 0", 2);
    wait_states("s_mov_b32 m0, 0", "global_load_lds_dword v1, s[4:5]", 1);
    wait_states("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", "s_getreg_b32 s10, hwreg(HW_REG_MODE)", 2);
    wait_states("global_load_dword v2, v1, s[4:5]", "global_load_dword v1, v1, s[4:5]", 1);
}

#[test]
fn mfma() {
    let xdl = "v_mfma_f32_32x32x8_f16 v[8:23], v[2:3], v[4:5], v[24:39]";
    let sgemm = "v_mfma_f32_16x16x4_f32 v[8:11], v2, v3, 0";
    wait_states("v_mov_b32 v2, 0", xdl, 2);
    wait_states(xdl, "v_mov_b32 v2, v23", 11);
    wait_states(xdl, "v_mov_b32 v23, 0", 11);
    wait_states(xdl, "ds_write_b32 v1, v8", 11);
    wait_states(xdl, "v_mov_b32 v24, 0", 7);
    wait_states(xdl, "v_mfma_f32_32x32x8_f16 v[8:23], v[2:3], v[4:5], v[8:23]", 0);
    wait_states(xdl, "v_mfma_f32_16x16x16_f16 v[24:27], v[2:3], v[4:5], v[8:11]", 9);
    wait_states(xdl, "v_mfma_f32_16x16x16_f16 v[24:27], v[8:9], v[4:5], 0", 11);
    wait_states(sgemm, "v_mov_b32 v2, v8", 10);
    wait_states("v_mfma_f64_16x16x4_f64 v[8:15], v[2:3], v[4:5], 0", "ds_write_b32 v1, v8", 18);
    wait_states("v_mfma_f64_16x16x4_f64 v[8:15], v[2:3], v[4:5], 0", "v_fma_f64 v[6:7], v[2:3], v[2:3], 0", 2);
    let short = "v_mfma_f32_4x4x1_16b_f32 v[8:11], v2, v3, v[8:11]";
    wait_states(short, short, 2);
}

/// `code` runs with `cure` in place of its `?`, and is a hazard with `short` there.
#[track_caller]
fn cured(gpu: Gpu, code: &str, cure: &str, short: &str) {
    Program::new(gpu, &code.replace('?', cure)).run().unwrap();
    let fault = Program::new(gpu, &code.replace('?', short)).fault();
    assert!(matches!(fault, Fault::Hazard { .. }), "{fault}");
}

#[test]
fn transcendental_results_on_gfx1100() {
    let code = "v_rcp_f32 v2, v0; ?; v_mov_b32 v3, v2";
    cured(Gpu::Gfx1100, code, "s_waitcnt_depctr 0xfff", "s_nop 15");
    cured(Gpu::Gfx1100, code, &"v_nop;".repeat(6), &"v_nop;".repeat(5));
    cured(Gpu::Gfx1100, code, &"v_rcp_f32 v4, v0;".repeat(2), "v_rcp_f32 v4, v0");
    Program::new(Gpu::Gfx1100, "v_sqrt_f16 v2.h, v2.h; v_sqrt_f16 v2.l, v2.l").run().unwrap();
    Program::new(Gpu::Gfx1150, &code.replace('?', "")).run().unwrap();
}

#[test]
fn wmma_and_permlane() {
    let wmmas =
        "v_wmma_i32_16x16x16_iu4 v[8:15], v[2:3], v[4:5], 0; ?; v_wmma_i32_16x16x16_iu4 v[16:23], v[8:9], v[4:5], 0";
    cured(Gpu::Gfx1100, wmmas, "v_nop", "s_nop 0");
    cured(Gpu::Gfx1100, "v_cmpx_eq_u32 v0, v0; ?; v_permlane16_b32 v2, v0, 0, 0", "v_mov_b32 v0, v0", "v_nop");
}

#[test]
fn wave64_forwarding_and_masks() {
    let forwarding = "v_mov_b32 v2, 0; s_mov_b64 exec, -1; v_mov_b32 v3, 0; ?; v_or_b32 v4, v2, v3";
    cured(Gpu::Gfx1100Wave64, forwarding, "s_waitcnt_depctr 0xfff", "s_nop 0");
    cured(Gpu::Gfx1100Wave64, forwarding, &"v_nop;".repeat(5), &"v_nop;".repeat(4));
    Program::new(Gpu::Gfx1100, &forwarding.replace('?', "")).run().unwrap();
    let mask = "v_cndmask_b32 v2, v0, v0, s[10:11]; s_mov_b64 s[10:11], 0; ?; s_mov_b32 s12, s10";
    cured(Gpu::Gfx1100Wave64, mask, "s_waitcnt_depctr 0xfffe", "s_nop 0");
}

#[test]
fn operands_that_encode_but_do_not_work() {
    let cases = [
        "v_mad_u64_u32 v[2:3], null, v2, v0, 0",
        "v_mov_b32 v2, 3; s_mov_b32 s10, 1; scratch_load_u8 v3, v2, s10",
        "s_clause 1; s_load_dword s10, s[0:1], 0; global_load_dword v2, v1, s[4:5]",
        "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
    ];
    for code in cases {
        assert!(matches!(Program::new(Gpu::Gfx1100, code).fault(), Fault::Illegal(_)), "{code}");
    }
}

#[test]
fn wait_states_of_gfx90a() {
    let needs = |first, second, needed| wait_states_on(Gpu::Gfx90a, first, second, needed);
    needs("v_cmp_eq_u32 vcc, 0, v0", "v_cndmask_b32 v2, v0, v0, vcc", 0);
    needs("v_cmp_eq_u32 vcc, 0, v0", "v_div_fmas_f32 v2, v0, v0, v0", 4);
    needs("v_rcp_f32 v2, v0", "v_readlane_b32 s10, v2, 0", 0);
    needs("global_store_dwordx4 v1, v[8:11], s[4:5]", "v_mov_b32 v9, 0", 1);
    let halves = "v_mfma_f32_16x16x16f16 v[8:11], v[2:3], v[4:5], v[12:15]";
    needs(halves, "v_mov_b32 v2, v8", 11);
    needs(halves, "v_mov_b32 v12, 0", 7);
    needs(halves, "v_mfma_f32_16x16x4f32 v[8:11], v2, v3, v[8:11]", 0);
    needs(halves, "v_mfma_f32_16x16x4f32 v[16:19], v2, v3, v[10:13]", 8);
    needs(halves, "v_mfma_f64_4x4x4f64 v[16:17], v[2:3], v[2:3], v[8:9]", 9);
    needs("v_mfma_f32_32x32x2f32 v[8:23], v2, v3, 0", "ds_write_b32 v1, v8", 19);
    needs("v_mov_b32 v6, 0; v_mfma_f64_4x4x4f64 v[8:9], v[2:3], v[2:3], 0", "ds_write_b32 v1, v6", 1);
}

#[test]
fn wait_states_of_gfx950() {
    let needs = |first, second, needed| wait_states_on(Gpu::Gfx950, first, second, needed);
    let halves = "v_mfma_f32_16x16x32_f16 v[8:11], v[12:15], v[12:15], 0";
    needs(halves, "v_mov_b32 v2, v8", 8);
    needs(halves, "v_mfma_f32_16x16x32_f16 v[16:19], v[20:23], v[20:23], v[6:9]", 6);
    needs("v_mfma_f32_16x16x128_f8f6f4 v[8:11], v[12:15], v[12:17], 0 cbsz:4 blgp:2", "v_mov_b32 v2, v8", 8);
    needs("v_mfma_f32_16x16x128_f8f6f4 v[8:11], v[12:15], v[12:19], 0 cbsz:4", "v_mov_b32 v2, v8", 12);
    needs("v_mov_b32 v2, 0", "v_mfma_scale_f32_16x16x128_f8f6f4 v[8:11], v[12:19], v[12:19], 0, v3, v2", 2);
    needs("v_mfma_f64_16x16x4_f64 v[8:15], v[2:3], v[4:5], 0", "v_mov_b32 v2, v8", 19);
    needs("v_mov_b32 v2, 0", "v_permlane16_swap_b32 v2, v3", 2);
    needs("v_cmpx_eq_u32 vcc, v0, v0", "v_permlane32_swap_b32 v2, v3", 4);
    needs("v_cvt_scalef32_pk_fp8_f32 v2, v0, v0, 1.0", "v_mov_b32 v3, v2", 0);
    needs("v_cvt_scalef32_pk_fp8_f32 v2, v0, v0, 1.0 op_sel:[0,0,0,1]", "v_mov_b32 v3, v2", 1);
    needs("v_cvt_scalef32_sr_pk_fp4_f16 v2, v0, v0, 1.0", "v_mov_b32 v3, v2", 1);
}

#[test]
fn sgprs_that_the_valu_has_read_on_rdna4() {
    let [for_salu, for_valu, for_vcc] = ["s_wait_alu 0xfffe", "s_wait_alu 0xf1ff", "s_wait_alu 0xfffd"];
    let by_salu = "v_mov_b32 v2, s11; s_mov_b32 s10, 1; ?";
    for gpu in [Gpu::Gfx1201, Gpu::Gfx1201Wave64] {
        cured(gpu, &format!("{by_salu}; s_mov_b32 s12, s10"), for_salu, for_valu);
        cured(
            gpu,
            &format!("{by_salu}; v_mov_b32 v2, s10"),
            "s_load_b32 s12, s[0:1], 0",
            "global_load_b32 v3, v1, s[4:5]",
        );
        let by_valu = "v_mov_b32 v2, s11; v_readfirstlane_b32 s10, v0; ?; v_mov_b32 v2, s10";
        cured(gpu, by_valu, for_valu, for_vcc);
        cured(gpu, by_valu, "s_mov_b32 s12, s10", "s_mov_b32 s12, 0");
        let select = "v_cndmask_b32 v2, v0, v0, VCC";
        cured(gpu, &format!("{select}; v_cmp_eq_u32 VCC, 0, v0; ?; {select}"), for_vcc, for_valu);
        cured(gpu, "v_mov_b32 v2, ?; s_mov_b32 s10, 1; s_mov_b32 s12, s10", "s12", "s11");
    }
}

#[test]
fn other_hazards_of_rdna4() {
    let wmma = "v_wmma_i32_16x16x16_iu4 v[8:15], v2, v4, 0; ?; v_swmmac_i32_16x16x32_iu4 v[16:23], v2, v[4:5], v8";
    cured(Gpu::Gfx1201, wmma, "v_nop", "s_nop 0");
    cured(Gpu::Gfx1201, "v_cmpx_eq_u32 v0, v0; ?; v_permlane16_var_b32 v2, v0, v0", "v_mov_b32 v0, v0", "s_nop 0");
    let only_on_rdna3 = "v_rcp_f32 v2, v0; v_mov_b32 v3, v2; v_mad_co_u64_u32 v[2:3], null, v2, v0, 0;
        v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v8";
    Program::new(Gpu::Gfx1201, only_on_rdna3).run().unwrap();
    assert!(matches!(Program::new(Gpu::Gfx1201, "s_mov_b32 ttmp9, 0").fault(), Fault::Illegal(_)));
}

#[test]
fn what_an_overwritten_mfma_demands_of_an_accumulator_is_an_erratum() {
    let mfma = |result, addend| format!("v_mfma_f32_16x16x16_f16 v[{result}], v[2:3], v[4:5], v[{addend}];");
    let chain = [mfma("20:23", "20:23"), mfma("18:21", "20:23")].concat();
    let onto_the_last = Program::new(Gpu::Gfx942, &(chain.clone() + &mfma("18:21", "18:21")));
    assert!(matches!(onto_the_last.fault(), Fault::Erratum { .. }));
    let straddling = Program::new(Gpu::Gfx942, &(chain + &mfma("22:25", "22:25")));
    assert!(matches!(straddling.fault(), Fault::MissingWaitStates { .. }));
}

#[test]
fn the_halves_of_a_pair_may_read_one_register_on_rdna4() {
    let code = "v_mov_b32 v8, 3; v_dual_mov_b32 v2, v0 :: v_dual_add_nc_u32 v3, v0, v8";
    assert_eq!(Program::new(Gpu::Gfx1201, code).registers(2).map(|lanes| lanes[5]), [5, 8]);
}
