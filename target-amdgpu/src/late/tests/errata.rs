//! The errata that LLVM 22 does not avoid.

use super::check;
use crate::late::dual_issue::pair_instructions;
use crate::late::hazards::{avoid_hazards, avoid_operand_errata};

const SINGLES: &str = "v_mfma_f32_16x16x4_f32 v[0:3], v8, v9, v[0:3]";
const HALVES: &str = "v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]";
const BFLOATS: &str = "v_mfma_f32_16x16x16_bf16 v[0:3], v[8:9], v[10:11], v[0:3]";

#[test]
fn sources_of_one_parity_are_not_paired() {
    for cpu in ["gfx1100", "gfx1150"] {
        check(pair_instructions, cpu, "v_sub_f32 v0, s0, v4; v_sub_f32 v1, s0, v6");
        check(pair_instructions, cpu, "v_mul_f32 v0, s0, v5; v_mul_f32 v1, s0, v7");
        let as_sum = "+v_dual_mov_b32 v1, v6 :: v_dual_add_nc_u32 v0, 0, v4";
        check(pair_instructions, cpu, &format!("-v_mov_b32 v0, v4; -v_mov_b32 v1, v6; {as_sum}"));
        let commuted = "+v_dual_mul_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v6, v7";
        check(pair_instructions, cpu, &format!("-v_mul_f32 v0, v4, v5; -v_mul_f32 v1, v6, v7; {commuted}"));
    }
}

#[test]
fn a_given_pair_with_sources_of_one_parity_is_split() {
    let in_order = "-v_dual_mov_b32 v0, v4 :: v_dual_fmac_f32 v1, v6, v7; +v_mov_b32 v0, v4; +v_fmac_f32 v1, v6, v7";
    check(avoid_operand_errata, "gfx1100", in_order);
    let reversed = "-v_dual_mov_b32 v0, v6 :: v_dual_mov_b32 v1, v0; +v_mov_b32 v1, v0; +v_mov_b32 v0, v6";
    check(avoid_operand_errata, "gfx1100", reversed);
    check(avoid_operand_errata, "gfx1100", "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v7");
}

#[test]
fn a_pair_that_cannot_be_split_waits_for_the_valu() {
    let crossed = "v_dual_add_f32 v0, v4, v1 :: v_dual_add_f32 v1, v6, v0";
    check(avoid_operand_errata, "gfx1150", crossed);
    check(avoid_hazards, "gfx1150", &format!("v_mov_b32 v4, 0; +s_waitcnt_depctr 0x0f9f; {crossed}"));
}

#[test]
fn a_shift_takes_no_amount_from_the_last_vgpr() {
    let through_result = "-v_lshlrev_b64 v[0:1], v7, v[2:3]; +v_mov_b32 v0, v7; +v_lshlrev_b64 v[0:1], v0, v[2:3]";
    check(avoid_operand_errata, "gfx942", through_result);
    let swap = "+v_swap_b32 v15, v3";
    let in_place = format!("-v_ashrrev_i64 v[0:1], v15, v[0:1]; {swap}; +v_ashrrev_i64 v[0:1], v3, v[0:1]; {swap}");
    check(avoid_operand_errata, "gfx942", &in_place);
    let by_own_word = "-v_lshrrev_b64 v[6:7], v7, v[6:7]; +v_swap_b32 v7, v1; +v_swap_b32 v6, v0;
        +v_lshrrev_b64 v[0:1], v1, v[0:1]; +v_swap_b32 v6, v0; +v_swap_b32 v7, v1";
    check(avoid_operand_errata, "gfx942", by_own_word);
}

#[test]
fn other_shifts_stay() {
    check(avoid_operand_errata, "gfx942", "v_lshlrev_b64 v[0:1], v7, v[2:3]; v_mov_b32 v8, 0");
    check(avoid_operand_errata, "gfx942", "v_lshlrev_b64 v[0:1], v6, v[2:3]");
    check(avoid_operand_errata, "gfx1100", "v_lshlrev_b64 v[0:1], v7, v[2:3]");
}

#[test]
fn an_fp8_conversion_gets_its_sdwa_form() {
    check(avoid_operand_errata, "gfx942", "-v_cvt_f32_fp8 v0, v1; +v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_0");
    let packed = "-v_cvt_pk_f32_bf8_e64 v[2:3], s1; +v_cvt_pk_f32_bf8_sdwa v[2:3], s1 src0_sel:WORD_0";
    check(avoid_operand_errata, "gfx942", packed);
}

#[test]
fn a_wide_store_with_an_sgpr_offset_keeps_its_data_for_one_wait_state() {
    for store in ["buffer_store_dwordx4 v[4:7]", "buffer_store_dwordx3 v[4:6]", "buffer_store_format_xyzw v[4:7]"] {
        check(avoid_hazards, "gfx942", &format!("{store}, off, s[0:3], s4; b1:; +s_nop 0; v_mov_b32 v5, 0"));
    }
    check(avoid_hazards, "gfx942", "buffer_store_dwordx2 v[4:5], off, s[0:3], s4; v_mov_b32 v5, 0");
}

#[test]
fn only_one_kind_of_mfma_accumulates_without_a_wait() {
    check(avoid_hazards, "gfx942", &format!("{SINGLES}; +s_nop 7; {HALVES}; +s_nop 4; {BFLOATS}; {BFLOATS}"));
    let around_a_loop = format!("b1:; +s_nop 3; {SINGLES}; +s_nop 7; {HALVES}; s_cbranch_scc0 b1; b2:; s_endpgm");
    check(avoid_hazards, "gfx942", &around_a_loop);
}

#[test]
fn a_short_mfma_does_not_hide_a_long_one() {
    let short = "v_mfma_f32_4x4x1_16b_f32 v[0:3], v8, v9, 0";
    check(avoid_hazards, "gfx942", &format!("{SINGLES}; {short}; +s_nop 8; v_mov_b32 v20, v0"));
}

#[test]
fn a_mixed_multiply_add_forwards_late() {
    check(avoid_hazards, "gfx942", "v_fma_mixlo_f16 v0, v1, v2, v3; +s_nop 0; v_mov_b32 v4, v0");
}

#[test]
fn a_call_in_wave64_writes_no_lane_mask() {
    let select = |mask| format!("v_cndmask_b32 v0, v1, v2, {mask}; +s_waitcnt_depctr 0x0f9f");
    let cure = "+s_mov_b64 s[30:31], s[30:31]; +s_waitcnt_depctr 0xff9e";
    let call = "s_swappc_b64 s[30:31], s[4:5]";
    check(avoid_hazards, "gfx1100 +wavefrontsize64", &format!("{}; {cure}; {call}", select("s[30:31]")));
    check(avoid_hazards, "gfx1100 +wavefrontsize64", &format!("{}; {call}", select("vcc")));
}
