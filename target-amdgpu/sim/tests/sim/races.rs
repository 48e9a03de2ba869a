//! Accesses of different waves that nothing orders. Two waves run, and `v2` is the other wave's value of `v1`.

use comber_amdgpu_sim::{Fault, Place, Rule};

use crate::harness::{Gpu, Program};

const BARRIER: &str = "SETTLE; s_barrier";
const WRITE: &str = "ds_write_b32 v1, v0";
const READ: &str = "ds_read_b32 v3, v2";
const OUTPUT: &str = "SETTLE; global_store_dword v1, v3, s[4:5]";

fn program(steps: &[&str]) -> Program {
    Program { waves: 2, ..Program::new(Gpu::Gfx942, &format!("v_xor_b32 v2, 256, v1; {}", steps.join(";"))) }
}

#[track_caller]
fn assert_races(program: Program) {
    let fault = program.fault();
    assert!(matches!(fault, Fault::Race { .. }), "{fault}");
}

#[test]
fn a_read_needs_a_barrier_after_the_write() {
    program(&[WRITE, BARRIER, READ, OUTPUT]).run().unwrap();
    let fault = program(&[WRITE, READ, OUTPUT]).fault();
    assert!(matches!(fault, Fault::Race { place: Place::Lds { .. }, wave: 0, .. }), "{fault}");
}

#[test]
fn a_write_needs_a_barrier_after_the_read() {
    let overwrite = "ds_write_b32 v1, v1";
    program(&[WRITE, BARRIER, READ, BARRIER, overwrite, OUTPUT]).run().unwrap();
    assert_races(program(&[WRITE, BARRIER, READ, overwrite, OUTPUT]));
}

#[test]
fn a_read_that_no_result_depends_on_is_no_race() {
    program(&[WRITE, READ, "SETTLE; v_and_b32 v3, 0, v3", OUTPUT]).run().unwrap();
}

#[test]
fn writes_race_unless_their_values_are_equal() {
    let store = |value| format!("v_mov_b32 v2, 0; v_mov_b32 v3, {value}; global_store_dword v2, v3, s[4:5]");
    assert_races(program(&[&store("v0")]));
    Program { groups: 2, ..program(&[&store("7")]) }.run().unwrap();
}

#[test]
fn waves_may_share_a_dword_but_not_a_byte() {
    let store = |mask| format!("v_lshrrev_b32 v2, 6, v0; v_and_b32 v2, {mask}, v2; global_store_byte v2, v0, s[4:5]");
    program(&[&store(1)]).run().unwrap();
    assert_races(program(&[&store(0)]));
}

#[test]
fn work_groups_race_unless_they_use_atomics() {
    let in_groups = |body| Program { groups: 2, ..Program::new(Gpu::Gfx942, body) };
    let plain = "global_load_dword v3, v1, s[4:5]; SETTLE; v_add_u32 v3, 1, v3; global_store_dword v1, v3, s[4:5]";
    assert_races(in_groups(plain));
    in_groups("global_atomic_add v1, v0, s[4:5]").run().unwrap();
}

#[test]
fn an_atomic_that_returns_orders_what_is_around_it() {
    let body = |returns| {
        format!(
            "v_mov_b32 v2, 0x1000; global_atomic_add {returns}; SETTLE; global_load_dword v3, v1, s[4:5];
             SETTLE; v_add_u32 v3, 1, v3; global_store_dword v1, v3, s[4:5]; SETTLE; global_atomic_add v2, v0, s[4:5]"
        )
    };
    let in_groups = |returns| Program { groups: 2, ..Program::new(Gpu::Gfx942, &body(returns)) };
    in_groups("v4, v2, v0, s[4:5] sc0").run().unwrap();
    assert_races(in_groups("v2, v0, s[4:5]"));
}

#[test]
fn a_compare_and_swap_may_start_from_any_load() {
    for load in ["global_load_dword v5, v2, s[4:5]", "s_load_dword s10, s[4:5], 0; SETTLE; v_mov_b32 v5, s10"] {
        let swap = "SETTLE; v_add_u32 v4, 1, v5; global_atomic_cmpswap v3, v2, v[4:5], s[4:5] sc0";
        program(&["v_mov_b32 v2, 0", load, swap]).run().unwrap();
    }
}

#[test]
fn an_allowed_race_is_a_warning() {
    let outcome = Program { allowed: &[Rule::Race], ..program(&[WRITE, READ, OUTPUT]) }.run().unwrap();
    assert_eq!(outcome.warnings()[0].fault.rule(), Some(Rule::Race));
}

#[test]
fn a_scalar_load_is_incoherent_after_a_barrier_and_a_race_without_one() {
    let load = "s_load_dword s10, s[4:5], 0; SETTLE; v_add_u32 v3, s10, v0";
    let store = |lanes| format!("v_cmpx_gt_u32 {lanes}, v0; SETTLE; v_add_u32 v3, 1, v3; {OUTPUT}; s_mov_b64 exec, -1");
    program(&[load, &store(1)]).run().unwrap();
    assert_races(program(&[load, &store(128)]));
    let first_wave_ends = "s_barrier; v_cmp_gt_u32 64, v0; s_cbranch_vccz 1; s_endpgm";
    let after_barrier = program(&[&store(1), "SETTLE", first_wave_ends, load]);
    assert!(matches!(after_barrier.fault(), Fault::IncoherentScalarLoad { .. }));
}
