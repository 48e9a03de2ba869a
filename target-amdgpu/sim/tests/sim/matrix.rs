//! The layouts of MFMA and WMMA. Each test multiplies matrices whose product names its own position.

use crate::harness::{Gpu, Program};

/// The place of `D[block, row, column]` by the formulas of CDNA3 7.1.4.2, as an item and a lane.
fn place(size: usize, block: usize, row: usize, column: usize) -> (usize, usize) {
    const HEIGHT: usize = 4;
    let blocks_per_item = 64usize.div_ceil(size * size / HEIGHT);
    let rows_per_item = 64 / blocks_per_item / size;
    let groups = size / (HEIGHT * rows_per_item);
    let item = row % HEIGHT + HEIGHT * (row / (HEIGHT * rows_per_item) + groups * (block / blocks_per_item));
    (item, column + size * (row / HEIGHT % rows_per_item + rows_per_item * (block % blocks_per_item)))
}

/// With a depth of one, A is `lane + 1` and B is `lane + 100` in each lane.
fn outer_product<const ITEMS: usize>(size: usize, controls: &str, lanes: impl Fn(usize, usize) -> (usize, usize)) {
    let blocks = 64 / size;
    let factors = "v_add_u32 v2, 1, v0; v_add_u32 v3, 100, v0; v_cvt_f32_u32 v2, v2; v_cvt_f32_u32 v3, v3; s_nop 1";
    let mfma = format!("v_mfma_f32_{size}x{size}x1_{blocks}b_f32 v[8:{}], v2, v3, 0.5 {controls}", 7 + ITEMS);
    let found: [_; ITEMS] = Program::new(Gpu::Gfx942, &format!("{factors}; {mfma}")).registers(8);
    for at in 0..blocks * size * size {
        let block = at / (size * size);
        let row = at / size % size;
        let column = at % size;
        let (item, lane) = place(size, block, row, column);
        let (a, b) = lanes(row + size * block, column + size * block);
        assert_eq!(f32::from_bits(found[item][lane]), ((a + 1) * (b + 100)) as f32 + 0.5, "{mfma}");
    }
}

#[test]
fn blocks_land_where_the_manual_says() {
    outer_product::<32>(32, "", |a, b| (a, b));
    outer_product::<16>(16, "", |a, b| (a, b));
    outer_product::<4>(4, "", |a, b| (a, b));
}

#[test]
fn broadcasts_redirect_the_factors() {
    outer_product::<32>(32, "cbsz:1 abid:1", |a, b| (a % 32 + 32, b));
    outer_product::<16>(16, "blgp:3", |a, b| (a, (b + 16) % 64));
    outer_product::<16>(16, "cbsz:2 abid:3 blgp:5", |a, b| (a % 16 + 48, b % 16 + 16));
}

#[test]
fn double_precision_packs_rows_across_lanes_and_negates_by_blgp() {
    let code = "v_cvt_f64_u32 v[2:3], v0; v_cvt_f64_u32 v[4:5], 1; s_nop 1;
                v_mfma_f64_16x16x4_f64 v[8:15], v[2:3], v[4:5], 1.0 neg:[1,0,0]";
    let found: [_; 8] = Program::new(Gpu::Gfx942, code).registers(8);
    for at in 0..4 * 64 {
        let item = at / 64;
        let lane = at % 64;
        let row = 4 * item + lane / 16;
        let bits = u64::from(found[2 * item + 1][lane]) << 32 | u64::from(found[2 * item][lane]);
        assert_eq!(f64::from_bits(bits), 1.0 - (0..4).map(|k| (row + 16 * k) as f64).sum::<f64>());
    }
}

#[test]
fn narrow_factors_are_read_in_their_own_formats() {
    let cases = [
        ("v_mfma_f32_16x16x32_fp8_bf8", 0x4848_4848u32, 0x4444_4444u32, 128f32.to_bits()),
        ("v_mfma_f32_16x16x16_bf16", 0x4000_4000, 0x3f80_bf00, 8f32.to_bits()),
        ("v_mfma_f32_16x16x8_xf32", 0x3f80_1fff, 0x4000_0000, 16f32.to_bits()),
        ("v_mfma_i32_16x16x32_i8", 0xffff_ffff, 0x0202_0202, -64i32 as u32),
    ];
    for (name, a, b, expected) in cases {
        let factors =
            format!("v_mov_b32 v2, {a:#x}; v_mov_b32 v3, v2; v_mov_b32 v4, {b:#x}; v_mov_b32 v5, v4; s_nop 1");
        let code = format!("{factors}; {name} a[0:3], v[2:3], v[4:5], 0; s_nop 6; v_accvgpr_read_b32 v8, a3");
        assert_eq!(Program::new(Gpu::Gfx942, &code).registers(8), [vec![expected; 64]], "{name}");
    }
}

#[test]
fn wmma_interleaves_rows_over_groups_of_16_lanes() {
    let factors = "v_and_b32 v2, 15, v0; v_mov_b32 v3, 0; v_mov_b32 v4, 15; v_mov_b32 v5, 0";
    let wmma = |last| format!("{factors}; v_wmma_i32_16x16x16_iu4 v[8:{last}], v[2:3], v[4:5], 1 neg_lo:[0,1,0]");
    let expected = |item: usize, lanes: usize| {
        (0..lanes).map(|lane| (1 - (item * lanes / 16 + lane / 16) as i32) as u32).collect::<Vec<_>>()
    };
    assert_eq!(Program::new(Gpu::Gfx1100, &wmma(15)).registers::<8>(8), std::array::from_fn(|item| expected(item, 32)));
    assert_eq!(
        Program::new(Gpu::Gfx1100Wave64, &wmma(11)).registers::<4>(8),
        std::array::from_fn(|item| expected(item, 64))
    );
}

#[test]
fn a_half_precision_wmma_writes_the_half_that_op_sel_picks() {
    let moves: String = (8..24).map(|number| format!("v_mov_b32 v{number}, 0x40003c00;")).collect();
    let code = format!("{moves} v_wmma_f16_16x16x16_f16 v[8:15], v[16:23], v[16:23], v[8:15] op_sel:[0,0,1]");
    // 8 * (1 + 4) + 2 is 42.
    assert_eq!(Program::new(Gpu::Gfx1100, &code).registers(8), [vec![0x5140_3c00; 32]]);
}

/// A stores 1 and 2, and B's first four items are 1, 4, 16 and 64, so the sum tells which two were taken.
#[test]
fn the_indices_of_a_sparse_factor_pick_items_of_the_dense_one() {
    let bytes = ("v_smfmac_i32_16x16x64_i8", "v_mov_b32 v2, 0x0201; v_mov_b32 v4, 0x40100401");
    let halves =
        ("v_smfmac_f32_16x16x32_f16", "v_mov_b32 v2, 0x40003c00; v_mov_b32 v4, 0x44003c00; v_mov_b32 v5, 0x54004c00");
    let zeros: String = (2..12).map(|number| format!("v_mov_b32 v{number}, 0;")).collect();
    for ((name, factors), controls, expected) in [
        (bytes, "", 4 * (1 + 2 * 4)),
        (bytes, "abid:1", 4 * (4 + 2 * 64)),
        (bytes, "cbsz:1 abid:1", 4 * (1 + 2 * 4)),
        (halves, "abid:1", (4f32 * (16.0 + 2.0 * 64.0)).to_bits()),
        (halves, "abid:3", (4f32 * (1.0 + 2.0 * 16.0)).to_bits()),
    ] {
        let code = format!(
            "{zeros} {factors}; v_mov_b32 v12, 0x484d4e44; s_nop 1; {name} v[8:11], v[2:3], v[4:7], v12 {controls}"
        );
        assert_eq!(Program::new(Gpu::Gfx942, &code).registers(11), [vec![expected; 64]], "{name} {controls}");
    }
}

#[test]
fn gfx90a_flushes_denormal_halves() {
    let product = |gpu| {
        let code = "v_mov_b32 v2, 1; v_mov_b32 v3, 0; v_mov_b32 v4, 0x3c00; v_mov_b32 v5, 0; s_nop 1;
            v_mfma_f32_4x4x4f16 v[8:11], v[2:3], v[4:5], 0";
        Program::new(gpu, code).registers(8).map(|lanes| f32::from_bits(lanes[0]))
    };
    assert_eq!(product(Gpu::Gfx942), [1.0 / 16_777_216.0]);
    assert_eq!(product(Gpu::Gfx90a), [0.0]);
}

/// Sets the registers from `first` on to these dwords in one lane, and to zero in the others.
fn in_one_lane(first: usize, lane: usize, dwords: &[u32]) -> String {
    let set = |(number, dword)| {
        format!("v_mov_b32 v{number}, 0; s_mov_b32 s10, {dword:#x}; SETTLE; v_writelane_b32 v{number}, s10, {lane};")
    };
    (first..).zip(dwords).map(set).collect()
}

/// Each register and lane of `N` from `v8` on that is not zero after the code, with its value.
fn nonzero<const N: usize>(gpu: Gpu, code: &str) -> Vec<(usize, usize, u32)> {
    let mut found = Vec::new();
    for (index, lanes) in Program::new(gpu, code).registers::<N>(8).into_iter().enumerate() {
        found.extend(
            lanes.into_iter().enumerate().filter(|&(_, value)| value != 0).map(|(lane, value)| (index, lane, value)),
        );
    }
    found
}

#[test]
fn a_wide_sparse_mfma_holds_two_runs_of_b() {
    // A[5][43] is 2: the sixth stored item of the third group of lanes, with the second set of indices.
    let a = in_one_lane(16, 37, &[0, 0, 0x4000_0000, 0]) + &in_one_lane(2, 37, &[3 << 26]);
    // B[43][3] is 3, by CDNA4 7.5.1.3.
    let b = in_one_lane(24, 19, &[0, 0, 0, 0, 0, 0x4200_0000, 0, 0]);
    let clear = in_one_lane(8, 0, &[0; 4]);
    let code = format!("{a} {b} {clear} SETTLE; v_smfmac_f32_16x16x64_f16 v[8:11], v[16:19], v[24:31], v2 abid:1");
    assert_eq!(nonzero::<4>(Gpu::Gfx950, &code), [(1, 19, 6f32.to_bits())]);
}

#[test]
fn a_sparse_wmma_in_both_wave_sizes() {
    // A[13][22] is -3, in the second set of indices, and B[22][2] is 5. The layouts are those of RDNA4 7.12.2.
    let a = in_one_lane(16, 29, &[0xd << 12]) + &in_one_lane(2, 29, &[2 << 22]);
    let product =
        |result: &str, b: &str| format!("v_swmmac_i32_16x16x32_iu4 {result}, v16, {b}, v2 index_key:1 neg_lo:[1,0,0]");
    let clear = in_one_lane(8, 0, &[0; 8]);
    let b = in_one_lane(24, 18, &[5 << 24, 0]);
    let wave32 = format!("{a} {b} {clear} {}", product("v[8:15]", "v[24:25]"));
    assert_eq!(nonzero::<8>(Gpu::Gfx1201, &wave32), [(5, 18, -15i32 as u32)]);
    let wave64 = format!("{a} {b} {clear} {}", product("v[8:11]", "v24"));
    assert_eq!(nonzero::<4>(Gpu::Gfx1201Wave64, &wave64), [(1, 50, -15i32 as u32)]);
}

#[test]
fn a_wave64_packs_half_precision_results() {
    // A[7][14] is 2 and B[14][9] is 3.
    let factors = in_one_lane(16, 55, &[0, 0x4000]) + &in_one_lane(24, 57, &[0, 0x4200]);
    let code = format!("{factors} v_wmma_f16_16x16x16_f16 v[8:9], v[16:17], v[24:25], 0");
    assert_eq!(nonzero::<2>(Gpu::Gfx1201Wave64, &code), [(1, 41, 0x4600_0000)]);
}
