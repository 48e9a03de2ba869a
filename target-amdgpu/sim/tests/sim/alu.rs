//! One instruction at a time, with results worked out from the ISA manuals.

use crate::harness::{Gpu, Program};

const BOTH: &[Gpu] = &[Gpu::Gfx942, Gpu::Gfx1100];
const GFX942: &[Gpu] = &[Gpu::Gfx942];
const GFX90A: &[Gpu] = &[Gpu::Gfx90a];
pub const GFX950: &[Gpu] = &[Gpu::Gfx950];
const GFX12: &[Gpu] = &[Gpu::Gfx1201, Gpu::Gfx1201Wave64];
const GFX11: &[Gpu] = &[Gpu::Gfx1100, Gpu::Gfx1100Wave64];
/// What the destination holds beforehand, in each dword.
const OLD: u64 = 0xdead_beef;

/// Sources are in `v[2:3]`, `v[4:5]` and `v[6:7]`, and the result is `v8` or `v[8:9]`.
#[track_caller]
pub fn vector(gpus: &[Gpu], code: &str, sources: &[u64], expected: u64) {
    let dwords = sources.iter().flat_map(|value| [*value as u32, (value >> 32) as u32]);
    let moves: String = (2..).zip(dwords).map(|(number, dword)| format!("v_mov_b32 v{number}, {dword:#x};")).collect();
    for &gpu in gpus {
        let body = format!("{moves} v_mov_b32 v8, {OLD:#x}; v_mov_b32 v9, {OLD:#x}; SETTLE; {code}");
        let [low, high] = Program::new(gpu, &body).registers(8).map(|lanes| u64::from(lanes[0]));
        let found = if code.contains("v[8:9]") { high << 32 | low } else { low };
        assert_eq!(found, expected, "{gpu:?}: {code} gives {found:#x}, not {expected:#x}");
    }
}

/// Sources are in `s[10:11]` and `s[12:13]`, the result is `s14` or `s[14:15]`, and SCC starts clear.
#[track_caller]
fn scalar(gpus: &[Gpu], code: &str, sources: [u64; 2], expected: u64, scc: bool) {
    let dwords = sources.iter().flat_map(|value| [*value as u32, (value >> 32) as u32]);
    let moves: String = (10..).zip(dwords).map(|(number, dword)| format!("s_mov_b32 s{number}, {dword:#x};")).collect();
    for &gpu in gpus {
        let report = "s_cselect_b32 s16, 1, 0; v_mov_b32 v8, s14; v_mov_b32 v9, s15; v_mov_b32 v10, s16";
        let body = format!("{moves} s_mov_b64 s[14:15], 0; s_cmp_eq_u32 0, 1; {code}; {report}");
        let [low, high, flag] = Program::new(gpu, &body).registers(8).map(|lanes| u64::from(lanes[0]));
        assert_eq!((high << 32 | low, flag != 0), (expected, scc), "{gpu:?}: {code}");
    }
}

pub fn single(value: f32) -> u64 {
    value.to_bits().into()
}

#[test]
fn scalar_arithmetic_sets_scc() {
    scalar(BOTH, "s_add_u32 s14, s10, s12", [0xffff_ffff, 2], 1, true);
    scalar(BOTH, "s_add_i32 s14, s10, s12", [0xffff_ffff, 2], 1, false);
    scalar(BOTH, "s_add_i32 s14, s10, s12", [0x7fff_ffff, 1], 0x8000_0000, true);
    scalar(BOTH, "s_sub_u32 s14, s10, s12; s_subb_u32 s15, s11, s13", [1 << 32, 1], 0xffff_ffff, false);
    scalar(BOTH, "s_lshl2_add_u32 s14, s10, s12", [0x4000_0000, 5], 5, true);
    scalar(BOTH, "s_mul_hi_i32 s14, s10, s12", [0xffff_ffff, 2], 0xffff_ffff, false);
    scalar(BOTH, "s_absdiff_i32 s14, s10, s12", [0x8000_0000, 1], 0x7fff_ffff, true);
    scalar(BOTH, "s_min_u32 s14, s10, s12", [1, 0xffff_ffff], 1, true);
    scalar(BOTH, "s_cmpk_lt_i32 s10, 0x8000", [0xffff_0000, 0], 0, true);
    scalar(BOTH, "s_cmpk_eq_u32 s10, 0x8000", [0x8000, 0], 0, true);
}

#[test]
fn scalar_bit_operations() {
    scalar(BOTH, "s_bfe_i32 s14, s10, s12", [0xf00, 4 << 16 | 8], 0xffff_ffff, true);
    scalar(BOTH, "s_bfe_u64 s[14:15], s[10:11], s12", [0xab << 36, 40 << 16 | 36], 0xab, true);
    scalar(BOTH, "s_bfm_b64 s[14:15], s10, s12", [4, 30], 0xf << 30, false);
    scalar(BOTH, "s_lshl_b32 s14, s10, s12", [2, 31], 0, false);
    scalar(BOTH, "s_flbit_i32 s14, s10", [0xffff_0000, 0], 16, false);
    scalar(BOTH, "s_ff1_i32_b64 s14, s[10:11]", [0, 0], 0xffff_ffff, false);
    scalar(BOTH, "s_wqm_b64 s[14:15], s[10:11]", [1 << 63 | 0x20, 0], 0xf << 60 | 0xf0, true);
    scalar(BOTH, "s_quadmask_b32 s14, s10", [0x8000_0020, 0], 0x82, true);
    scalar(BOTH, "s_bitreplicate_b64_b32 s[14:15], s10", [0x8000_0001, 0], 3 << 62 | 3, false);
    scalar(BOTH, "s_bitset1_b64 s[14:15], s10", [40, 0], 1 << 40, false);
    scalar(BOTH, "s_pack_lh_b32_b16 s14, s10, s12", [0x1111_2222, 0x3333_4444], 0x3333_2222, false);
    scalar(BOTH, "s_mov_b32 m0, 2; s_nop 0; s_movrels_b32 s14, s10", [1, 7], 7, false);
}

#[test]
fn a_literal_extends_to_64_bits_by_the_type_of_its_operand() {
    scalar(BOTH, "s_mov_b64 s[14:15], 0x80000000", [0, 0], 0x8000_0000, false);
    scalar(BOTH, "s_ashr_i64 s[14:15], 0x80000000, 0", [0, 0], 0xffff_ffff_8000_0000, true);
    vector(BOTH, "v_ceil_f64 v[8:9], 0x40040000", &[], 3f64.to_bits());
}

#[test]
fn scalar_floats() {
    let gpus = &[Gpu::Gfx1150];
    scalar(gpus, "s_fmaak_f32 s14, s10, s12, 0x41200000", [single(2.0), single(3.0)], single(16.0), false);
    scalar(gpus, "s_mov_b32 s14, -1; s_add_f16 s14, s10, s12", [0x3c00, 0x4000], 0x4200, false);
    scalar(gpus, "s_cvt_hi_f32_f16 s14, s10", [0x4000_3c00, 0], single(2.0), false);
    scalar(gpus, "s_cvt_pk_rtz_f16_f32 s14, s10, s12", [single(1.0), single(1e9)], 0x7bff_3c00, false);
    scalar(gpus, "s_cmp_nlt_f32 s10, s12", [single(f32::NAN), 0], 0, true);
    scalar(gpus, "s_cmp_eq_f16 s10, s12", [0x1_8000, 0], 0, true);
}

#[test]
fn integer_arithmetic_saturates_under_clamp() {
    vector(GFX942, "v_add_u32_e64 v8, v2, v4 clamp", &[0xffff_fff0, 0x20], 0xffff_ffff);
    vector(GFX942, "v_sub_u32_e64 v8, v2, v4 clamp", &[1, 2], 0);
    vector(GFX11, "v_sub_nc_i32 v8, v2, v4 clamp", &[0x8000_0000, 1], 0x8000_0000);
    vector(BOTH, "v_pk_add_i16 v8, v2, v4 clamp", &[0x7fff_8000, 0x0001_ffff], 0x7fff_8000);
    vector(GFX942, "v_mad_u64_u32 v[8:9], vcc, v2, v4, v[6:7] clamp", &[2, 2, u64::MAX], u64::MAX);
    vector(GFX942, "v_mad_i64_i32 v[8:9], vcc, v2, v4, v[6:7]", &[0xffff_ffff, 2, 1], u64::MAX);
    vector(BOTH, "v_mul_hi_i32_i24 v8, v2, v4", &[0x80_0000, 0x7f_ffff], 0xffff_c000);
}

#[test]
fn bit_operations() {
    vector(BOTH, "v_perm_b32 v8, v2, v4, v6", &[0x8877_6655, 0x4433_2211, 0x0c0b_0400], 0x00ff_5511);
    vector(GFX942, "v_alignbyte_b32 v8, v2, v4, v6", &[0x8877_6655, 0x4433_2211, 5], 0x5544_3322);
    vector(GFX11, "v_alignbit_b32 v8, v2, v4, v6.h", &[1, 0, 4 << 16], 1 << 28);
    vector(BOTH, "v_bfe_i32 v8, v2, v4, v6", &[0x8000_0000, 28, 8], 0xffff_fff8);
    vector(BOTH, "v_ashrrev_i64 v[8:9], v2, v[4:5]", &[68, 1 << 63], 0xf8 << 56);
    vector(BOTH, "v_msad_u8 v8, v2, v4, v6", &[0x0a0a_0a0a, 0x0001_0014, 100], 119);
    vector(BOTH, "v_lerp_u8 v8, v2, v4, v6", &[0xff01, 0xff02, 1], 0xff02);
    vector(BOTH, "v_swap_b32 v2, v8; v_xor_b32 v8, v8, v2", &[0xff], OLD ^ 0xff);
}

#[test]
fn sixteen_bit_results_zero_or_keep_the_high_half() {
    vector(GFX942, "v_add_f16 v8, v2, v4", &[0x3c00, 0x3c00], 0x4000);
    vector(GFX942, "v_mad_legacy_u16 v8, v2, v4, v6", &[2, 3, 4], 10);
    vector(GFX942, "v_mad_u16 v8, v2, v4, v6", &[2, 3, 4], 0xdead_000a);
    vector(GFX942, "v_fma_f16 v8, v2, v4, v6 op_sel:[1,0,0,1]", &[0x4000_0000, 0x4000, 0x3c00], 0x4500_beef);
    vector(GFX11, "v_add_f16 v8.l, v2.l, v4.l", &[0x3c00, 0x3c00], 0xdead_4000);
    vector(GFX11, "v_add_f16 v8.h, v2.h, v4.l", &[0x3c00_0000, 0x3c00], 0x4000_beef);
    vector(GFX11, "v_cvt_f16_f32_e64 v8.h, -v2", &[single(2.0)], 0xc000_beef);
}

#[test]
fn sdwa_selects_and_fills() {
    let add = |rest: &str| format!("v_add_u32_sdwa v8, sext(v2), v4 {rest} src0_sel:BYTE_1 src1_sel:WORD_1");
    vector(GFX942, &add("dst_sel:DWORD dst_unused:UNUSED_PAD"), &[0xf000, 0x1_0000], 0xffff_fff1);
    vector(GFX942, &add("dst_sel:BYTE_1 dst_unused:UNUSED_PAD"), &[0xf000, 0x1_0000], 0xf100);
    vector(GFX942, &add("dst_sel:BYTE_1 dst_unused:UNUSED_SEXT"), &[0xf000, 0x1_0000], 0xffff_f100);
    vector(GFX942, &add("dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE"), &[0xf000, 0x1_0000], 0xdead_f1ef);
}

#[test]
fn packed_and_mixed_precision() {
    vector(
        BOTH,
        "v_pk_add_f16 v8, v2, v4 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]",
        &[0x4000_3c00, 0x4400_3c00],
        0xc200_4200,
    );
    vector(BOTH, "v_pk_mul_f16 v8, v2, 2.0 op_sel_hi:[1,0]", &[0x4000_3c00], 0x4400_4000);
    vector(GFX942, "v_pk_mov_b32 v[8:9], v[2:3], v[4:5] op_sel:[1,0]", &[1 << 32, 2], 2 << 32 | 1);
    vector(
        GFX942,
        "v_pk_add_f32 v[8:9], v[2:3], 1.0 op_sel_hi:[1,0]",
        &[single(2.0) << 32],
        single(3.0) << 32 | single(1.0),
    );
    vector(
        BOTH,
        "v_fma_mix_f32 v8, v2, |v4|, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
        &[0x4000_0000, single(-3.0)],
        single(7.0),
    );
    vector(BOTH, "v_fma_mixhi_f16 v8, v2, v4, v6", &[single(2.0), single(2.0), single(1.0)], 0x4500_beef);
}

#[test]
fn dot_products() {
    vector(
        BOTH,
        "v_dot2_f32_f16 v8, v2, v4, v6 neg_hi:[1,0,0]",
        &[0x4000_3c00, 0x4200_4400, single(0.5)],
        single(-1.5),
    );
    vector(GFX942, "v_dot4_i32_i8 v8, v2, v4, v6", &[0xff02, 0x0304, 10], 15);
    vector(GFX942, "v_dot2_i32_i16 v8, v2, v4, v6 clamp", &[0x7fff, 0x7fff, 0x7fff_ffff], 0x7fff_ffff);
    vector(GFX11, "v_dot4_i32_iu8 v8, v2, v4, v6 neg_lo:[1,0,0]", &[0xff, 0xff, 256], 1);
    vector(BOTH, "v_dot8_u32_u4 v8, v2, v4, v6", &[0xf000_0002, 0xf000_0003, 1], 232);
    vector(GFX11, "v_dot2_bf16_bf16 v8.h, v2, v4, v6.l", &[0x4000_3f80, 0x4000_3f80, 0x3f80], 0x40c0_beef);
}

#[test]
fn conversions_saturate() {
    vector(BOTH, "v_cvt_i32_f32 v8, v2", &[single(3e9)], 0x7fff_ffff);
    vector(BOTH, "v_cvt_u32_f32 v8, v2", &[single(-5.0)], 0);
    vector(BOTH, "v_cvt_i32_f64 v8, v[2:3]", &[f64::NAN.to_bits()], 0);
    vector(BOTH, "v_cvt_pk_i16_i32 v8, v2, v4", &[0x10_0000, 0xfff0_0000], 0x8000_7fff);
    vector(BOTH, "v_cvt_pknorm_i16_f32 v8, v2, v4", &[single(0.5), single(-7.0)], 0x8001_4000);
    vector(BOTH, "v_cvt_f32_ubyte2 v8, v2", &[0xff80_ffff], single(128.0));
    vector(BOTH, "v_cvt_off_f32_i4 v8, v2", &[8], single(-0.5));
}

#[test]
fn eight_bit_floats() {
    vector(GFX942, "v_cvt_pk_fp8_f32 v8, v2, v4 op_sel:[0,0,1]", &[single(240.0), single(1e3)], 0x807f_beef);
    vector(GFX942, "v_cvt_pk_bf8_f32 v8, v2, v4", &[single(1.0), single(-0.0)], 0xdead_0040);
    vector(GFX942, "v_cvt_f32_fp8_sdwa v8, v2 src0_sel:BYTE_2", &[0xc8_0000], single(-2.0));
    vector(GFX942, "v_cvt_pk_f32_fp8_sdwa v[8:9], v2 src0_sel:WORD_1", &[0x4840_0000], single(2.0) << 32 | single(1.0));
    vector(GFX942, "v_cvt_sr_fp8_f32 v8, v2, v4 op_sel:[0,0,1,0]", &[single(1.01), 0xffff_ffff], 0xdead_41ef);
}

#[test]
fn the_mode_governs_denormals_rounding_and_nans() {
    let mode = |offset, size, value| format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, {offset}, {size}), {value}");
    let signalling = 0x7f80_0001;
    let one = single(1.0);
    vector(BOTH, "v_add_f32 v8, v2, v4", &[1, 1], 2);
    vector(BOTH, &format!("{}; v_add_f32 v8, v2, v4", mode(4, 2, 0)), &[1, 1], 0);
    vector(GFX11, "s_denorm_mode 13; v_mul_f32 v8, v2, v4", &[0x8080_0000, single(0.5)], 0x8000_0000);
    vector(BOTH, "v_rcp_f32 v8, v2", &[0x0040_0000], single(f32::INFINITY));
    vector(BOTH, &format!("{}; v_add_f32 v8, v2, v4", mode(0, 2, 1)), &[one, 1], one + 1);
    vector(GFX11, "s_round_mode 12; v_add_f64 v[8:9], v[2:3], -v[4:5]", &[1f64.to_bits(), 1], 1f64.to_bits() - 1);
    vector(BOTH, "v_max_f32 v8, v2, v4", &[signalling, one], 0x7fc0_0001);
    vector(BOTH, &format!("{}; v_max_f32 v8, v2, v4", mode(9, 1, 0)), &[signalling, one], one);
    vector(BOTH, "v_min_f32 v8, v2, v4", &[0, single(-0.0)], single(-0.0));
    vector(BOTH, "v_med3_f32 v8, v2, v4, v6", &[single(f32::NAN), single(2.0), one], one);
}

#[test]
fn output_modifiers() {
    let three = single(3.0);
    let relaxed = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0";
    vector(BOTH, "v_add_f32_e64 v8, v2, v2 clamp", &[three], single(1.0));
    vector(BOTH, "v_add_f32_e64 v8, v2, v2 clamp", &[single(f32::NAN)], 0);
    vector(BOTH, "v_add_f32_e64 v8, v2, v2 div:2", &[three], single(6.0));
    vector(BOTH, &format!("{relaxed}; v_add_f32_e64 v8, v2, v2 div:2"), &[three], three);
}

#[test]
fn float_functions() {
    vector(BOTH, "v_fract_f32 v8, v2", &[single(-1e-20)], 0x3f7f_ffff);
    vector(BOTH, "v_sin_f32 v8, v2", &[single(0.25)], single(1.0));
    vector(BOTH, "v_cos_f32 v8, v2", &[single(f32::INFINITY)], 0xffc0_0000);
    vector(BOTH, "v_frexp_exp_i32_f64 v8, v[2:3]", &[1], -1073i32 as u32 as u64);
    vector(BOTH, "v_frexp_mant_f32 v8, v2", &[single(-12.0)], single(-0.75));
    vector(BOTH, "v_ldexp_f32 v8, v2, v4", &[single(1.5), -149i64 as u64], 2);
    vector(BOTH, "v_mul_legacy_f32 v8, v2, v4", &[0, single(f32::INFINITY)], 0);
    vector(GFX11, "v_mullit_f32 v8, v2, v4, v6", &[single(2.0), single(3.0), 0], single(f32::MIN));
    vector(BOTH, "v_cubeid_f32 v8, v2, v4, v6", &[single(1.0), single(-2.0), 0], single(3.0));
    vector(BOTH, "v_cmp_class_f32 VCC, v2, v4; s_nop 1; v_cndmask_b32 v8, 0, v4, VCC", &[0x8000_0001, 0x10], 0x10);
}

#[test]
fn both_halves_of_a_dual_issue_read_before_either_writes() {
    vector(&[Gpu::Gfx1100], "v_dual_mov_b32 v3, v8 :: v_dual_mov_b32 v8, v3", &[7 << 32], 7);
}

#[test]
fn m0_indexes_vector_registers() {
    vector(GFX11, "s_mov_b32 m0, 2; v_movrels_b32 v8, v2", &[1, 2], 2);
    vector(GFX11, "s_mov_b32 m0, 4; v_movreld_b32 v4, v2", &[1, 2], 1);
    vector(
        GFX942,
        "s_mov_b32 s10, 2; s_set_gpr_idx_on s10, gpr_idx(SRC0); v_mov_b32 v8, v2; s_set_gpr_idx_off",
        &[1, 2],
        2,
    );
}

#[test]
fn calls_return() {
    // The callee is four instructions after `s_getpc_b64`, and the branch skips it after the return.
    let call = "s_getpc_b64 s[10:11]; s_add_u32 s10, s10, 16; s_addc_u32 s11, s11, 0; s_swappc_b64 s[12:13], s[10:11]";
    vector(BOTH, &format!("{call}; s_branch 2; v_mov_b32 v8, 5; s_setpc_b64 s[12:13]"), &[], 5);
}

const QUIET_NAN: u64 = 0x7fc0_0000;
const SIGNALLING_NAN: u64 = 0x7f80_0001;

#[test]
fn unfused_multiply_adds_round_twice_and_flush() {
    // The exact square is 1 + 2^-11 + 2^-24, whose last term a rounding drops.
    let sources = [0x3f80_0800, 0x3f80_0800, 0xbf80_1000];
    vector(GFX90A, "v_mad_f32 v8, v2, v4, v6", &sources, 0);
    vector(GFX90A, "v_fma_f32 v8, v2, v4, v6", &sources, 0x3380_0000);
    vector(GFX90A, "v_mov_b32 v8, v6; v_mac_f32 v8, v2, v4", &[1, single(1.0), 0], 0);
    vector(GFX90A, "v_madak_f32 v8, v2, v4, 0x41200000", &[single(2.0), single(3.0)], single(16.0));
    vector(GFX90A, "v_madmk_f32 v8, v2, 0x41200000, v4", &[single(2.0), single(3.0)], single(23.0));
    vector(GFX90A, "v_mad_legacy_f32 v8, v2, v4, v6", &[0, QUIET_NAN, single(3.0)], single(3.0));
}

#[test]
fn integer_instructions_of_gfx950() {
    vector(GFX950, "v_bitop3_b32 v8, v2, v4, v6 bitop3:0x2d", &[0xf0, 0xcc, 0xaa], 0xffff_ff2d);
    vector(GFX950, "v_bitop3_b16 v8, v2, v4, v6 bitop3:0x62 op_sel:[1,0,0,1]", &[0xf0 << 16, 0xcc, 0xaa], 0x0062_beef);
    vector(GFX950, "v_ashr_pk_i8_i32 v8, v2, v4, v6", &[0xffff_0000, 0x123, 36], 0xdead_1280);
    vector(GFX950, "v_ashr_pk_u8_i32 v8, v2, v4, v6 op_sel:[0,0,0,1]", &[0xffff_0000, 0x1230, 4], 0xff00_beef);
    vector(GFX950, "v_prng_b32 v8, v2", &[0x8000_0001], 199);
}

#[test]
fn conversions_of_16_bit_floats_on_gfx950() {
    vector(GFX950, "v_cvt_pk_bf16_f32 v8, v2, v4", &[0x3f80_8000, 0x3f81_8000], 0x3f82_3f80);
    vector(GFX950, "v_cvt_pk_f16_f32 v8, v2, -v4", &[0x3f80_1001, single(2.0)], 0xc000_3c01);
    vector(GFX950, "v_cvt_f32_bf16 v8, v2", &[0x1234_0001], 0x0001_0000);
    vector(GFX950, "v_cvt_sr_bf16_f32 v8, v2, v4", &[0x3f80_c000, 0x3fff_ffff], 0xdead_3f80);
    vector(GFX950, "v_cvt_sr_bf16_f32 v8, v2, v4", &[0x3f80_c000, 0x4000_0000], 0xdead_3f81);
    vector(GFX950, "v_cvt_sr_f16_f32 v8, v2, v4 op_sel:[0,0,1]", &[0x3f80_0001, 0xffff_ffff], 0x3c01_beef);
    vector(GFX950, "v_dot2_f32_bf16 v8, v2, v4, v6", &[0x4000_3f80, 0x4080_4040, single(1.0)], single(12.0));
    vector(GFX950, "v_mov_b32 v8, 1.0; v_dot2c_f32_bf16 v8, v2, v4", &[0x4000_3f80, 0x4080_4040], single(12.0));
}

#[test]
fn eight_bit_floats_are_ocp_from_gfx950_on() {
    let widen = "v_cvt_f32_fp8_sdwa v8, v2 src0_sel:BYTE_1";
    vector(GFX942, widen, &[0x7e00], single(224.0));
    vector(GFX950, widen, &[0x7e00], single(448.0));
    vector(GFX12, "v_cvt_f32_fp8_e64 v8, v2 byte_sel:1", &[0x7e00], single(448.0));
    vector(GFX12, "v_cvt_f32_bf8_e64 v8, v2 byte_sel:2", &[0x7c_0000], single(f32::INFINITY));
    vector(GFX12, "v_cvt_pk_f32_fp8_e64 v[8:9], v2 op_sel:[1,0]", &[0x8038_0000], 1 << 63 | single(1.0));
    vector(GFX12, "v_cvt_sr_fp8_f32 v8, v2, v4 byte_sel:2", &[single(1.0625), 0x8000_0000], 0xde39_beef);
    for gpus in [GFX950, GFX12] {
        let narrow = "v_cvt_pk_fp8_f32 v8, v2, v4";
        let saturating = format!("s_setreg_imm32_b32 hwreg(1, 23, 1), 1; {narrow}");
        vector(gpus, narrow, &[single(464.0), single(-480.0)], 0xdead_ff7e);
        vector(gpus, &saturating, &[single(f32::INFINITY), single(-480.0)], 0xdead_fe7e);
    }
    vector(GFX12, "v_dot4_f32_fp8_bf8 v8, v2, v4, v6", &[0x4000_0038, 0x4400_0040, single(0.5)], single(10.5));
    vector(GFX12, "v_dot4_f32_bf8_fp8 v8, v2, v4, v6", &[0x0044_0000, 0x0048_0000, single(0.5)], single(16.5));
}

#[test]
fn minimum_and_maximum_propagate_nans() {
    for gpus in [GFX950, GFX12] {
        vector(gpus, "v_minimum3_f32 v8, v2, v4, v6", &[0, single(-0.0), single(1.0)], single(-0.0));
        vector(gpus, "v_maximum3_f32 v8, v2, v4, v6", &[0, QUIET_NAN, single(1.0)], QUIET_NAN);
    }
    vector(GFX950, "v_pk_maximum3_f16 v8, v2, v4, v6", &[0x7e00_3c00, 0x4000, 0], 0x7e00_4000);
    vector(GFX12, "v_pk_minimum_f16 v8, v2, v4", &[0x7e00_3c00, 0x4000], 0x7e00_3c00);
    vector(GFX12, "v_minimum_f32 v8, v2, v4", &[QUIET_NAN, SIGNALLING_NAN], 0x7fc0_0001);
    vector(GFX12, "v_maximum_f64 v[8:9], v[2:3], v[4:5]", &[1 << 63, 0], 0);
    vector(GFX12, "v_minimummaximum_f32 v8, v2, v4, v6", &[single(5.0), single(2.0), single(3.0)], single(3.0));
    vector(GFX12, "v_maximumminimum_f16 v8, v2, v4, v6", &[0x3c00, 0x4400, 0x4000], 0xdead_4000);
    scalar(GFX12, "s_maximum_f32 s14, s10, s12", [single(1.0), QUIET_NAN], QUIET_NAN, false);
}

#[test]
fn rdna4_has_no_ieee_mode() {
    vector(GFX11, "v_max_f32 v8, v2, v4", &[SIGNALLING_NAN, single(1.0)], 0x7fc0_0001);
    vector(GFX12, "v_max_num_f32 v8, v2, v4", &[SIGNALLING_NAN, single(1.0)], single(1.0));
    vector(GFX12, "v_max_num_f32 v8, v2, v2", &[SIGNALLING_NAN], 0x7fc0_0001);
    vector(GFX12, "v_add_f32 v8, v2, v2 clamp", &[QUIET_NAN], 0);
    vector(GFX12, "v_add_f32 v8, v2, v2 mul:2", &[single(1.0)], single(4.0));
    vector(GFX12, "v_add_f32 v8, v2, v2 mul:2", &[1], 0);
}

#[test]
fn scalar_instructions_of_rdna4() {
    scalar(GFX12, "s_add_nc_u64 s[14:15], s[10:11], s[12:13]", [u64::MAX, 1 << 32], 0xffff_ffff, false);
    scalar(GFX12, "s_sub_nc_u64 s[14:15], s[10:11], s[12:13]", [0, 1], u64::MAX, false);
    scalar(GFX12, "s_mul_u64 s[14:15], s[10:11], s[12:13]", [1 << 63 | 1 << 31, 6], 3 << 32, false);
    let without_lanes = "s_mov_b64 exec, 0; v_s_rsq_f32 s14, -s10; s_mov_b64 exec, -1";
    scalar(GFX12, without_lanes, [single(-4.0), 0], single(0.5), false);
    scalar(GFX12, "s_mov_b32 s14, -1; v_s_exp_f16 s14, s10", [0x4000, 0], 0x4400, false);
}

#[test]
fn vector_instructions_are_skipped_while_vskip_is_set() {
    let code = "v_mov_b32 v2, 1; s_setvskip 2, 1; SETTLE; v_mov_b32 v2, 2; s_setvskip 2, 0; SETTLE;
        v_add_u32 v2, 4, v2";
    assert_eq!(Program::new(Gpu::Gfx942, code).registers::<1>(2)[0][0], 5);
}
