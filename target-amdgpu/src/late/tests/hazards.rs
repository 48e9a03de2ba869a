use super::check;
use crate::late::hazards::avoid_hazards as pass;

const MFMA: &str = "v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[4:7]";

#[test]
fn gfx942_pairs_get_their_wait_states() {
    for (first, wait_states, second) in [
        ("v_readfirstlane_b32 s0, v0", 5, "global_load_dword v1, v2, s[0:1]"),
        ("v_readfirstlane_b32 s0, v0", 4, "v_readlane_b32 s1, v1, s0"),
        ("v_cmp_eq_u32 vcc, v0, v1", 2, "v_cndmask_b32 v2, v0, v1, vcc"),
        ("v_cmp_eq_u32 vcc, v0, v1", 4, "v_div_fmas_f32 v2, v0, v1, v3"),
        ("v_cmpx_eq_u32 vcc, v0, v1", 5, "v_mov_b32_dpp v2, v3 row_shl:1"),
        ("v_mov_b32 v3, 0", 2, "v_mov_b32_dpp v2, v3 row_shl:1"),
        ("v_mov_b32 v3, 0", 1, "v_readfirstlane_b32 s0, v3"),
        ("v_rcp_f32 v0, v1", 1, "v_add_f32 v2, v0, v0"),
        ("v_mov_b32_sdwa v0, v1 dst_sel:WORD_1", 1, "v_add_f32 v2, v0, v0"),
        ("v_dot4_i32_i8 v0, v1, v2, v3", 3, "v_add_u32 v2, v0, v0"),
        ("global_store_dwordx4 v0, v[4:7], s[0:1]", 2, "v_mov_b32 v5, 0"),
        ("s_mov_b32 m0, 0", 1, "global_load_lds_dword v0, s[0:1]"),
        ("s_setreg_b32 hwreg(HW_REG_MODE), s0", 2, "s_getreg_b32 s1, hwreg(HW_REG_MODE)"),
        ("v_mov_b32 v8, 0", 2, MFMA),
        (MFMA, 7, "v_add_f32 v20, v3, v3"),
        (MFMA, 3, "v_mov_b32 v4, 0"),
        (MFMA, 5, "v_mfma_f32_16x16x16_f16 v[20:23], v[8:9], v[10:11], v[2:5]"),
    ] {
        check(pass, "gfx942", &format!("{first}; +s_nop {}; {second}", wait_states - 1));
        check(pass, "gfx942", &format!("{first}; {} {second}", "s_mov_b32 s9, 0;".repeat(wait_states)));
    }
}

#[test]
fn accumulating_in_place_needs_no_wait() {
    check(pass, "gfx942", &format!("{MFMA}; v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]"));
    check(pass, "gfx942", "v_dot4_i32_i8 v0, v1, v2, v0; v_dot4_i32_i8 v0, v3, v4, v0");
}

#[test]
fn a_long_wait_takes_two_nops() {
    let mfma = "v_mfma_f32_32x32x2_f32 v[0:15], v16, v17, 0";
    check(pass, "gfx942", &format!("{mfma}; +s_nop 15; +s_nop 1; v_mov_b32 v20, v0"));
}

#[test]
fn hazards_cross_back_edges() {
    check(pass, "gfx942", &format!("b1:; +s_nop 5; v_mov_b32 v20, v0; {MFMA}; s_cbranch_scc0 b1; b2:; s_endpgm"));
}

#[test]
fn only_xnack_breaks_a_clause_that_overwrites_its_source() {
    let (first, second) = ("s_load_dword s2, s[0:1], 0", "s_load_dword s0, s[4:5], 0");
    check(pass, "gfx942", &format!("{first}; +s_nop 0; {second}"));
    check(pass, "gfx942:xnack-", &format!("{first}; {second}"));
}

#[test]
fn a_transcendental_result_is_safe_after_six_instructions() {
    let text = |between, wait| {
        format!("v_rcp_f32 v0, v1; {} {wait}; v_add_f32 v2, v0, v0", "v_mov_b32 v5, 0;".repeat(between))
    };
    check(pass, "gfx1100", &text(5, "+s_waitcnt_depctr 0x0f9f"));
    check(pass, "gfx1100", &text(6, ""));
    check(pass, "gfx1150", &text(0, ""));
}

#[test]
fn a_wmma_cannot_multiply_the_last_result() {
    let text = "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]; +v_nop;
        v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]";
    check(pass, "gfx1100", text);
}

#[test]
fn permlane_cannot_follow_cmpx() {
    check(pass, "gfx1100", "v_cmpx_eq_u32 v0, v1; v_nop; +v_mov_b32 v3, v3; v_permlanex16_b32 v2, v3, s0, s1");
}

#[test]
fn wave64_has_two_more_hazards() {
    let forwarding =
        |wait| format!("v_mov_b32 v0, 0; s_mov_b64 exec, -1; v_mov_b32 v1, 0; {wait}; v_add_f32 v2, v0, v1");
    check(pass, "gfx1100 +wavefrontsize64", &forwarding("+s_waitcnt_depctr 0x0f9f"));
    check(pass, "gfx1100", &forwarding(""));
    let mask = "v_cndmask_b32 v0, v1, v2, s[2:3]; s_mov_b64 s[2:3], 0; +s_waitcnt_depctr 0xff9e; s_endpgm";
    check(pass, "gfx1100 +wavefrontsize64", mask);
}

#[test]
fn a_branch_that_may_not_be_reached_is_no_wait_state() {
    let exit = "+s_nop 5; v_add_f32 v20, v3, v3; s_endpgm";
    check(pass, "gfx942", &format!("{MFMA}; s_cbranch_scc1 b1; s_branch b2; b1:; {exit}; b2:; s_endpgm"));
}
