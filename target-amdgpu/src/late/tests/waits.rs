use super::check;
use crate::late::waitcnts::insert_waitcnts as pass;

#[test]
fn loads_in_order_get_exact_counts() {
    let text = "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]; global_store_dword v0, v3, s[0:1];
        +s_waitcnt vmcnt(2); v_mov_b32 v3, v1; s_mov_b32 s4, 0; +s_waitcnt vmcnt(1); v_mov_b32 v2, 0; s_endpgm";
    check(pass, "gfx942", text);
}

#[test]
fn waits_that_are_close_together_become_one() {
    let text = "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]; global_store_dword v0, v3, s[0:1];
        +s_waitcnt vmcnt(1); v_mov_b32 v3, v1; v_mov_b32 v4, v1; v_mov_b32 v2, 0; s_endpgm";
    check(pass, "gfx942", text);
}

#[test]
fn gfx11_counts_stores_apart() {
    let text = "global_load_b32 v1, v0, s[0:1]; global_store_b32 v0, v3, s[0:1];
        +s_waitcnt vmcnt(0); v_mov_b32 v3, v1; s_endpgm";
    check(pass, "gfx1100", text);
}

#[test]
fn a_scalar_load_makes_lds_counts_useless() {
    let lds = "ds_read_b32 v1, v0; ds_read_b32 v2, v0;";
    check(pass, "gfx942", &format!("{lds} +s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1"));
    check(pass, "gfx942", &format!("s_load_dword s2, s[0:1], 0; {lds} +s_waitcnt lgkmcnt(0); v_mov_b32 v3, v1"));
}

#[test]
fn flat_loads_are_in_order_only_on_gfx11() {
    let text = |count| {
        format!(
            "flat_load_dword v2, v[0:1]; flat_load_dword v3, v[0:1]; +s_waitcnt vmcnt({count}) lgkmcnt({count});
            v_mov_b32 v4, v2"
        )
    };
    check(pass, "gfx942", &text(0));
    check(pass, "gfx1100", &text(1).replace("dword", "b32"));
}

#[test]
fn only_vector_loads_overwrite_in_order() {
    let text = "global_load_dword v1, v0, s[0:1]; global_load_dword v1, v0, s[2:3]; +s_waitcnt vmcnt(0);
        ds_read_b32 v1, v0; +s_waitcnt lgkmcnt(0); global_load_dword v1, v0, s[0:1]";
    check(pass, "gfx942", text);
}

#[test]
fn a_join_takes_the_stricter_path() {
    let text = "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]; s_cbranch_scc0 b2;
        b1:; global_load_dword v3, v0, s[0:1];
        b2:; +s_waitcnt vmcnt(1); v_mov_b32 v4, v1";
    check(pass, "gfx942", text);
}

#[test]
fn a_load_is_waited_for_on_the_next_trip() {
    let text = "b1:; +s_waitcnt vmcnt(1); v_mov_b32 v3, v1; global_load_dword v1, v0, s[0:1];
        global_store_dword v0, v3, s[0:1]; s_cbranch_scc0 b1; b2:; s_endpgm";
    check(pass, "gfx942", text);
}

#[test]
fn a_loop_does_not_wait_for_its_stores_on_behalf_of_an_earlier_load() {
    let text = "global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(0);
        b1:; global_store_dword v0, v1, s[0:1]; s_cbranch_scc0 b1; b2:; s_endpgm";
    check(pass, "gfx942", text);
}

#[test]
fn a_count_beyond_the_field_still_waits() {
    let later = "ds_write_b32 v0, v2;".repeat(20);
    check(pass, "gfx942", &format!("ds_read_b32 v1, v0; {later} +s_waitcnt lgkmcnt(14); v_mov_b32 v3, v1"));
}

#[test]
fn lds_reads_wait_for_loads_direct_to_lds() {
    let text =
        "global_load_lds_dword v0, s[0:1]; global_load_dword v2, v0, s[0:1]; +s_waitcnt vmcnt(1); ds_read_b32 v1, v0";
    check(pass, "gfx942", text);
}

#[test]
fn a_written_wait_stays_and_absorbs_the_next() {
    let text = "ds_read_b32 v1, v0; -s_waitcnt vmcnt(3); +s_waitcnt vmcnt(3) lgkmcnt(0); v_mov_b32 v2, v1";
    check(pass, "gfx942", text);
}

#[test]
fn half_of_vcc_does_not_update_its_zero_flag() {
    check(pass, "gfx942", "s_mov_b32 vcc_lo, 0; +s_mov_b64 vcc, vcc; s_cbranch_vccz b1; b1:; s_endpgm");
}
