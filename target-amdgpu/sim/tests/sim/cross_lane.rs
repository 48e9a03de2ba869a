//! Data that moves between lanes. `v0` holds each lane's number.

use crate::harness::{Gpu, Program};

const UNTOUCHED: u32 = 99;

#[track_caller]
fn check(gpu: Gpu, code: &str, expected: impl Fn(u32) -> u32) {
    let [found] = Program::new(gpu, &format!("v_mov_b32 v8, {UNTOUCHED}; SETTLE; {code}")).registers(8);
    assert_eq!(found, (0..gpu.wave_size()).map(expected).collect::<Vec<_>>(), "{gpu:?}: {code}");
}

#[test]
fn dpp16() {
    let dpp = |control: &str| format!("v_mov_b32_dpp v8, v0 {control}");
    for gpu in [Gpu::Gfx942, Gpu::Gfx1100, Gpu::Gfx1100Wave64] {
        check(gpu, &dpp("quad_perm:[1,0,3,2]"), |lane| lane ^ 1);
        check(gpu, &dpp("row_shr:3"), |lane| if lane % 16 < 3 { UNTOUCHED } else { lane - 3 });
        check(gpu, &dpp("row_shl:3 bound_ctrl:1"), |lane| if lane % 16 > 12 { 0 } else { lane + 3 });
        check(gpu, &dpp("row_ror:1"), |lane| if lane % 16 == 0 { lane + 15 } else { lane - 1 });
        let first_bank_of_second_row = |lane| if (16..20).contains(&lane) { lane ^ 15 } else { UNTOUCHED };
        check(gpu, &dpp("row_mirror row_mask:0x2 bank_mask:0x1"), first_bank_of_second_row);
    }
    check(Gpu::Gfx942, &dpp("wave_shr:1"), |lane| lane.checked_sub(1).unwrap_or(UNTOUCHED));
    check(
        Gpu::Gfx942,
        &dpp("row_bcast:15 row_mask:0xa"),
        |lane| if lane & 16 == 0 { UNTOUCHED } else { lane / 16 * 16 - 1 },
    );
    check(Gpu::Gfx1100, &dpp("row_xmask:5"), |lane| lane ^ 5);
}

#[test]
fn dpp_reads_an_inactive_lane_only_when_told_to() {
    let masked = |control: &str| format!("s_mov_b32 exec_lo, 1; v_mov_b32_dpp v8, v0 {control}; s_mov_b32 exec_lo, -1");
    check(Gpu::Gfx1100, &masked("row_share:5"), |_| UNTOUCHED);
    check(Gpu::Gfx1100, &masked("row_share:5 fi:1"), |lane| if lane == 0 { 5 } else { UNTOUCHED });
    check(Gpu::Gfx1100, &masked("dpp8:[7,6,5,4,3,2,1,0]"), |lane| if lane == 0 { 0 } else { UNTOUCHED });
    check(Gpu::Gfx1100, &masked("dpp8:[7,6,5,4,3,2,1,0] fi:1"), |lane| if lane == 0 { 7 } else { UNTOUCHED });
}

#[test]
fn permlanes() {
    let selects = "s_mov_b32 s10, 0x87654321; s_mov_b32 s11, 0x0fedcba9";
    let next = |lane: u32| (lane & !15) | ((lane + 1) % 16);
    check(Gpu::Gfx1100, &format!("{selects}; v_permlane16_b32 v8, v0, s10, s11"), next);
    check(Gpu::Gfx1100Wave64, &format!("{selects}; v_permlanex16_b32 v8, v0, s10, s11"), |lane| next(lane) ^ 16);
    check(Gpu::Gfx1100Wave64, "v_permlane64_b32 v8, v0", |lane| lane ^ 32);
    check(Gpu::Gfx1100, "v_permlane64_b32 v8, v0", |_| UNTOUCHED);
}

#[test]
fn lds_permutes_stay_within_32_lanes_on_gfx11() {
    let permute = |name: &str| format!("v_lshlrev_b32 v2, 2, v0; {name} v8, v2, v0 offset:4");
    check(Gpu::Gfx942, &permute("ds_bpermute_b32"), |lane| (lane + 1) % 64);
    check(Gpu::Gfx942, &permute("ds_permute_b32"), |lane| (lane + 63) % 64);
    check(Gpu::Gfx1100Wave64, &permute("ds_bpermute_b32"), |lane| (lane & 32) | ((lane + 1) % 32));
    // The three patterns swap groups of 16, reverse each quad, and rotate by one.
    check(Gpu::Gfx942, "ds_swizzle_b32 v8, v0 offset:0x401f", |lane| lane ^ 16);
    check(Gpu::Gfx942, "ds_swizzle_b32 v8, v0 offset:0x801b", |lane| lane ^ 3);
    check(Gpu::Gfx1100, "ds_swizzle_b32 v8, v0 offset:0xc020", |lane| (lane + 1) % 32);
}

#[test]
fn single_lanes_ignore_exec() {
    let code = "s_mov_b64 exec, 0; v_readlane_b32 s10, v0, 40; s_nop 4; v_writelane_b32 v8, s10, 3; s_mov_b64 exec, -1";
    check(Gpu::Gfx942, code, |lane| if lane == 3 { 40 } else { UNTOUCHED });
    check(Gpu::Gfx942, "v_mbcnt_lo_u32_b32 v8, -1, 0; v_mbcnt_hi_u32_b32 v8, -1, v8", |lane| lane);
}

#[test]
fn comparisons_clear_the_bits_of_inactive_lanes() {
    let code = "s_mov_b32 exec_lo, 0xf0; v_cmp_gt_u32 vcc_lo, 6, v0; s_mov_b32 exec_lo, -1; v_mov_b32 v8, vcc_lo";
    check(Gpu::Gfx1100, code, |_| 0x30);
}

#[test]
fn swaps_of_rows_between_two_registers() {
    for (name, run) in [("v_permlane16_swap_b32", 16), ("v_permlane32_swap_b32", 32)] {
        check(Gpu::Gfx950, &format!("{name} v8, v0"), |lane| if lane & run == 0 { UNTOUCHED } else { lane - run });
        check(Gpu::Gfx950, &format!("{name} v0, v8"), |lane| if lane & run == 0 { lane + run } else { UNTOUCHED });
    }
    let from_inactive_lanes = |controls: &str| {
        format!("s_mov_b32 exec_lo, 0; v_permlane32_swap_b32_e64 v8, v0 {controls}; s_mov_b32 exec_lo, -1")
    };
    check(Gpu::Gfx950, &from_inactive_lanes(""), |_| UNTOUCHED);
    check(Gpu::Gfx950, &from_inactive_lanes("bound_ctrl:1"), |lane| if lane < 32 { UNTOUCHED } else { 0 });
    check(Gpu::Gfx950, &from_inactive_lanes("fi:1"), |lane| lane.checked_sub(32).unwrap_or(UNTOUCHED));
}

#[test]
fn permutes_of_rdna4() {
    for gpu in [Gpu::Gfx1201, Gpu::Gfx1201Wave64] {
        check(gpu, "v_not_b32 v2, v0; v_permlane16_var_b32 v8, v0, v2", |lane| lane ^ 15);
        check(gpu, "v_not_b32 v2, v0; v_permlanex16_var_b32 v8, v0, v2", |lane| lane ^ 31);
        check(gpu, "ds_bpermute_b32 v8, v1, v0 offset:128", |lane| (lane + 32) % gpu.wave_size());
    }
    let first_lane = |name: &str| format!("s_mov_b32 exec_lo, 1; {name} v8, v1, v0 offset:20; s_mov_b32 exec_lo, -1");
    check(Gpu::Gfx1201, &first_lane("ds_bpermute_b32"), |lane| if lane == 0 { 0 } else { UNTOUCHED });
    check(Gpu::Gfx1201, &first_lane("ds_bpermute_fi_b32"), |lane| if lane == 0 { 5 } else { UNTOUCHED });
}
