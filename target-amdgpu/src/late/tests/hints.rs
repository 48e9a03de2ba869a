use super::check;
use crate::late::clauses::insert_hard_clauses;
use crate::late::delay_alu::insert_delays;

#[test]
fn a_clause_holds_accesses_of_one_type() {
    let text = "s_load_b32 s2, s[0:1], 0; +s_clause 1; global_load_b32 v1, v0, s[0:1]; global_load_b32 v2, v0, s[0:1];
        global_store_b32 v0, v3, s[0:1]; s_waitcnt vmcnt(0); global_store_b32 v0, v1, s[0:1]";
    check(insert_hard_clauses, "gfx1100", text);
}

#[test]
fn two_near_stalls_share_a_hint() {
    let text = "v_mov_b32 v0, 0; v_mov_b32 v1, 0;
        +s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(TRANS32_DEP_1);
        v_not_b32 v2, v0; v_rcp_f32 v3, v9; v_not_b32 v4, v3";
    check(insert_delays, "gfx1100", text);
}

#[test]
fn a_finished_result_needs_no_hint() {
    check(insert_delays, "gfx1100", &format!("v_mov_b32 v0, 0; {} v_not_b32 v2, v0", "s_mov_b32 s0, 0;".repeat(4)));
}
