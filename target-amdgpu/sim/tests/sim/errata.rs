//! The errata that LLVM 22 does not avoid, and traps.

use comber_amdgpu_sim::Fault;

use crate::harness::{Gpu, Program, VGPRS};

/// `code` runs with `cure` in place of its `?`. With `flaw` there it meets an erratum, which a launch may tolerate.
#[track_caller]
fn cured(gpu: Gpu, code: &str, cure: &str, flaw: &str) {
    Program::new(gpu, &code.replace('?', cure)).run().unwrap();
    let flawed = Program::new(gpu, &code.replace('?', flaw));
    let fault = flawed.fault();
    assert!(matches!(fault, Fault::Erratum { .. }), "{fault}");
    let outcome = Program { tolerate_errata: true, ..flawed }.run().unwrap();
    assert_eq!(outcome.erratum().unwrap().fault, fault);
}

#[test]
fn dual_issue_sources_of_one_parity() {
    for gpu in [Gpu::Gfx1100, Gpu::Gfx1150] {
        cured(gpu, "v_mov_b32 v4, 0; v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, ?", "v7", "v6");
        cured(gpu, "v_mov_b32 v5, 0; v_dual_mul_f32 v2, s4, v5 :: v_dual_mul_f32 v3, s4, ?", "v6", "v7");
        let flawed_pair = "v_mov_b32 v4, 0; ?; v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v6";
        cured(gpu, flawed_pair, "s_waitcnt_depctr 0xfff", "s_nop 15");
    }
}

#[test]
fn a_shift_by_the_last_vgpr() {
    let last = format!("v{}", VGPRS - 1);
    for shift in ["v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64"] {
        cured(Gpu::Gfx942, &format!("{shift} v[2:3], ?, v[4:5]"), "v7", &last);
    }
    Program::new(Gpu::Gfx1100, &format!("v_lshlrev_b64 v[2:3], {last}, v[4:5]")).run().unwrap();
}

#[test]
fn the_data_of_a_wide_store_with_an_sgpr_offset() {
    let resource = "s_mov_b32 s6, 1024; s_mov_b32 s7, 0x27000; s_mov_b32 s8, 0";
    let code = format!("{resource}; buffer_store_dwordx4 v[8:11], off, s[4:7], s8; ?; v_mov_b32 v9, 0");
    cured(Gpu::Gfx942, &code, "s_nop 0", "");
}

#[test]
fn unlike_mfmas_on_one_accumulator() {
    let singles = "v_mfma_f32_16x16x4_f32 v[8:11], v2, v3, v[8:11]";
    let halves = "v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]";
    let bfloats = "v_mfma_f32_16x16x16_bf16 v[8:11], v[2:3], v[4:5], v[8:11]";
    cured(Gpu::Gfx942, &format!("{singles}; s_nop ?; {halves}"), "7", "6");
    cured(Gpu::Gfx942, &format!("{halves}; s_nop ?; {singles}"), "4", "3");
    cured(Gpu::Gfx942, &format!("{halves}; ?"), halves, bfloats);
}

#[test]
fn a_long_mfma_behind_a_short_one() {
    let code = "v_mfma_f32_16x16x4_f32 v[8:11], v2, v3, 0; v_mfma_f32_4x4x1_16b_f32 v[8:11], v2, v3, 0; s_nop ?";
    cured(Gpu::Gfx942, &format!("{code}; v_mov_b32 v2, v8"), "8", "7");
    cured(Gpu::Gfx942, &format!("{code}; v_mov_b32 v8, 0"), "8", "7");
}

#[test]
fn mixed_multiply_adds_and_fp8_conversions() {
    cured(Gpu::Gfx942, "v_fma_mixlo_f16 v2, v0, v0, v0; ?; v_mov_b32 v3, v2", "s_nop 0", "");
    cured(Gpu::Gfx942, "?", "v_cvt_f32_fp8_sdwa v2, v0 src0_sel:BYTE_0", "v_cvt_f32_fp8 v2, v0");
}

#[test]
fn a_long_clause_that_overwrites_its_first_source() {
    let loads: String = (8..16).map(|result| format!("global_load_dword v{result}, v1, s[4:5];")).collect();
    let code =
        format!("v_mov_b32 v2, 0; global_load_dword v3, v2, s[4:5]; {loads} ?; global_load_dword v2, v1, s[4:5]");
    cured(Gpu::Gfx942, &code, "s_nop 0", "");
}

#[test]
fn a_rewritten_lane_mask_in_wave64() {
    let select = "v_cndmask_b32 v2, v0, v0, vcc";
    let by_valu = format!("{select}; v_cmp_eq_u32 vcc, 0, v0; ?; {select}");
    cured(Gpu::Gfx1100Wave64, &by_valu, "s_waitcnt_depctr 0xfffd", "s_waitcnt_depctr 0xfffe");
    let by_salu = format!("{select}; v_mov_b32 v3, s4; s_mov_b64 vcc, 0; ?; s_mov_b32 s12, vcc_lo");
    cured(Gpu::Gfx1100Wave64, &by_salu, "s_waitcnt_depctr 0xfffe", "s_nop 0");
}

#[test]
fn a_negative_scratch_offset_from_an_sgpr() {
    let code = "s_mov_b32 s10, 16; scratch_load_dword v2, off, s10 offset:-4";
    assert!(matches!(Program::new(Gpu::Gfx942, code).fault(), Fault::Illegal(_)));
    Program::new(Gpu::Gfx1100, code).run().unwrap();
}

#[test]
fn a_trap_alone_does_not_stop_gfx1100() {
    let fault = |gpu, code: &str| Program::new(gpu, code).fault();
    assert_eq!(fault(Gpu::Gfx942, "s_trap 2"), Fault::Trap);
    assert_eq!(fault(Gpu::Gfx1150, "s_trap 2"), Fault::Trap);
    for code in ["s_trap 2", "s_trap 2; v_mov_b32 v2, 0; s_sethalt 5", "s_trap 2; s_sethalt 5"] {
        assert!(matches!(fault(Gpu::Gfx1100, code), Fault::Illegal(_)), "{code}");
    }
    let as_llvm_does = "s_trap 2; s_sendmsg_rtn_b32 s8, sendmsg(MSG_RTN_GET_DOORBELL); s_mov_b32 ttmp2, m0;
        s_waitcnt lgkmcnt(0); s_and_b32 s8, s8, 0x3ff; s_bitset1_b32 s8, 10; s_mov_b32 m0, s8;
        s_sendmsg sendmsg(MSG_INTERRUPT); s_mov_b32 m0, ttmp2; s_sethalt 5";
    assert_eq!(fault(Gpu::Gfx1100, as_llvm_does), Fault::Trap);
}

#[test]
fn crossed_packed_singles() {
    for gpu in [Gpu::Gfx950, Gpu::Gfx9_4Generic] {
        cured(gpu, "v_pk_mul_f32 v[2:3], v[4:5], v[6:7] op_sel:?", "[1,0]", "[0,1]");
        cured(gpu, "v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[8:9] op_sel:?", "[1,0,0]", "[0,1,0]");
    }
    Program::new(Gpu::Gfx942, "v_pk_mul_f32 v[2:3], v[4:5], v[6:7] op_sel:[0,1]").run().unwrap();
}

#[test]
fn the_longest_waits_of_gfx950() {
    let slow = "v_mfma_f32_32x32x64_f8f6f4 v[8:23], v[24:31], v[24:31], 0";
    cured(Gpu::Gfx950, &format!("{slow}; s_nop 15; s_nop ?; v_mov_b32 v2, v8"), "3", "2");
    let doubles = "v_mfma_f64_16x16x4_f64 v[8:15], v[2:3], v[4:5], 0";
    cured(Gpu::Gfx950, &format!("{doubles}; s_nop 15; s_nop ?; v_mov_b32 v8, 0"), "2", "1");
}

#[test]
fn a_generic_target_has_the_errata_and_the_waits_of_all_its_processors() {
    let halves = "v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], 0";
    cured(Gpu::Gfx9_4Generic, &format!("{halves}; s_nop ?; v_mov_b32 v2, v8"), "7", "6");
    let shift = "v_lshlrev_b64 v[2:3], ?, v[4:5]";
    let last = format!("v{}", VGPRS - 1);
    cured(Gpu::Gfx9_4Generic, shift, "v7", &last);
    cured(Gpu::Gfx90a, shift, "v7", &last);
    Program::new(Gpu::Gfx950, &shift.replace('?', &last)).run().unwrap();
}
