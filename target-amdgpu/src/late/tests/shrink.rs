use super::check;
use crate::late::dual_issue::pair_instructions;
use crate::late::shrink_instructions as pass;

#[test]
fn instructions_take_their_short_forms() {
    for (long, short) in [
        ("v_add_f32_e64 v0, s0, v1", "v_add_f32_e32 v0, s0, v1"),
        ("v_sub_f32_e64 v0, v1, s0", "v_subrev_f32_e32 v0, s0, v1"),
        ("v_cmp_lt_i32_e64 vcc_lo, v1, 5", "v_cmp_gt_i32_e32 vcc_lo, 5, v1"),
        ("v_add_f16_e64 v127.h, v1.l, v2.h", "v_add_f16_e32 v127.h, v1.l, v2.h"),
        ("v_fma_f32 v0, v1, s0, v0", "v_fmac_f32_e32 v0, s0, v1"),
        ("v_fma_f32 v0, v1, v2, 0x41200000", "v_fmaak_f32 v0, v1, v2, 0x41200000"),
        ("v_fma_f32 v0, 0x41200000, v1, v2", "v_fmamk_f32 v0, v1, 0x41200000, v2"),
        ("s_mov_b32 s0, -100", "s_movk_i32 s0, -100"),
        ("s_add_i32 s0, 100, s0", "s_addk_i32 s0, 100"),
        ("s_cmp_lt_u32 0xffff, s0", "s_cmpk_gt_u32 s0, 0xffff"),
    ] {
        check(pass, "gfx1100", &format!("-{long}; +{short}"));
    }
}

#[test]
fn what_a_short_form_cannot_say_stays_long() {
    let text = "v_add_f32_e64 v0, -v1, v2; v_add_f32_e64 v0, v1, v2 clamp; v_add_f32_e64 v0, s0, s1;
        v_lshlrev_b32_e64 v0, v1, s0; v_add_f16_e64 v128.l, v1.l, v2.l; v_fma_f32 v0, v1, v2, v3;
        s_mov_b32 s0, 0x8000; s_add_i32 s0, s1, 100; s_cmp_lt_i32 s0, 0x8000; s_cmp_lt_u32 s0, -100";
    check(pass, "gfx1100", text);
}

#[test]
fn a_carry_chain_moves_to_vcc() {
    let text = "-v_add_co_u32_e64 v0, s[2:3], v0, v2; -v_addc_co_u32_e64 v1, s[2:3], v1, v3, s[2:3];
        +v_add_co_u32_e32 v0, vcc, v0, v2; +v_addc_co_u32_e32 v1, vcc, v1, v3, vcc";
    check(pass, "gfx942", text);
}

#[test]
fn a_mask_stays_where_vcc_is_taken_or_its_register_is_needed() {
    let (compare, select) = ("v_cmp_eq_u32_e64 s[2:3], v0, v1", "v_cndmask_b32_e64 v2, v0, v1, s[2:3]");
    check(pass, "gfx942", &format!("{compare}; {select}; s_mov_b64 s[4:5], vcc"));
    check(pass, "gfx942", &format!("{compare}; s_mov_b64 vcc, 0; {select}"));
    check(pass, "gfx942", &format!("{compare}; {select}; s_mov_b32 s4, s3"));
    check(pass, "gfx942", &format!("{compare}; {select}; b1:; s_mov_b64 s[4:5], s[2:3]"));
    check(pass, "gfx942", &format!("{compare}; s_mov_b32 s2, 0; {select}"));
}

#[test]
fn independent_instructions_issue_together() {
    let text = "-v_add_f32 v0, v4, v5; -s_mov_b32 s0, 0; -v_mul_f32 v1, v8, v7;
        +v_dual_add_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v8, v7; +s_mov_b32 s0, 0";
    check(pair_instructions, "gfx1100", text);
}

#[test]
fn conflicts_keep_instructions_apart() {
    for text in [
        "v_add_f32 v0, v4, v5; v_mul_f32 v1, v0, v6",
        "v_add_f32 v0, v4, v5; v_mul_f32 v2, v7, v6",
        "v_mul_f32 v0, s0, v4; v_mul_f32 v1, s0, v8",
        "v_mov_b32 v0, 100; v_mov_b32 v1, 200",
        "v_cndmask_b32 v0, s0, v4, vcc_lo; v_mov_b32 v1, s1",
        "v_mov_b32 v0, 0; s_mov_b32 exec_lo, -1; v_mov_b32 v1, 0",
        "v_mov_b32 v0, 0; v_not_b32 v5, v1; v_mov_b32 v1, 0",
    ] {
        check(pair_instructions, "gfx1100", text);
    }
    check(pair_instructions, "gfx1100 +wavefrontsize64", "v_mov_b32 v0, 0; v_mov_b32 v1, 0");
}
