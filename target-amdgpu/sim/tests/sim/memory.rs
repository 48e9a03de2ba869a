//! Addressing, bounds and atomics. The buffer at `s[4:5]` starts with each dword holding its own index.

use comber_amdgpu_sim::{Fault, Place};

use crate::harness::{BUFFER_BYTES, Gpu, LDS_BYTES, Program, SCRATCH_BYTES};

const BOTH: [Gpu; 2] = [Gpu::Gfx942, Gpu::Gfx1100];

fn lanes(gpu: Gpu, value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..gpu.wave_size()).map(value).collect()
}

#[test]
fn accesses_beyond_what_was_declared() {
    let cases = [
        (
            format!("v_mov_b32 v2, {BUFFER_BYTES}; global_store_byte v2, v0, s[4:5]"),
            Place::Argument { index: 0, offset: BUFFER_BYTES.into() },
        ),
        ("global_load_dword v2, v1, s[4:5] offset:-4".into(), Place::Argument { index: 0, offset: -4 }),
        ("v_mov_b32 v2, 0; v_mov_b32 v3, 0; flat_load_dword v4, v[2:3]".into(), Place::Unmapped { address: 0 }),
        ("s_load_dword s10, s[0:1], 8".into(), Place::KernelArguments { offset: 8 }),
        (format!("ds_read_b32 v2, v1 offset:{LDS_BYTES}"), Place::Lds { offset: LDS_BYTES.into() }),
        (
            format!("scratch_store_dword off, v0, off offset:{SCRATCH_BYTES}"),
            Place::Scratch { offset: SCRATCH_BYTES.into() },
        ),
        ("v_mov_b32 v2, -4; scratch_load_dword v3, v2, off offset:4".into(), Place::Scratch { offset: 1 << 32 }),
    ];
    for gpu in BOTH {
        for (code, expected) in &cases {
            let fault = Program::new(gpu, code).fault();
            assert!(matches!(fault, Fault::OutOfBounds { place, .. } if place == *expected), "{code}: {fault}");
        }
    }
}

#[test]
fn scalar_loads_are_aligned_and_do_not_see_vector_stores() {
    for gpu in BOTH {
        let fault = |code| Program::new(gpu, code).fault();
        assert!(matches!(fault("s_load_dword s10, s[4:5], 2"), Fault::Misaligned { .. }));
        assert!(matches!(fault("s_add_u32 s4, s4, 2; s_load_dword s10, s[4:5], 2"), Fault::Misaligned { .. }));
        let stale = "global_store_dword v1, v0, s[4:5]; s_waitcnt vmcnt(0); s_load_dword s10, s[4:5], 4";
        assert!(matches!(fault(stale), Fault::IncoherentScalarLoad { .. }));
        assert!(matches!(fault("global_store_dword v1, v0, s[0:1]"), Fault::ReadOnly { .. }));
        assert!(matches!(fault("ds_add_u32 v1, v0 offset:2"), Fault::Misaligned { .. }));
    }
}

#[test]
fn a_16_bit_load_zeroes_the_other_half_where_sram_ecc_may_be_on() {
    let code = "v_mov_b32 v8, -1; global_load_short_d16_hi v8, v1, s[4:5]";
    assert_eq!(Program::new(Gpu::Gfx942, code).registers(8), [lanes(Gpu::Gfx942, |lane| lane << 16)]);
    assert_eq!(Program::new(Gpu::Gfx1100, code).registers(8), [lanes(Gpu::Gfx1100, |lane| lane << 16 | 0xffff)]);
}

#[test]
fn buffer_resources_check_each_dword() {
    for (gpu, flags) in [(Gpu::Gfx942, 0x27000), (Gpu::Gfx1100, 0x3102_7000)] {
        let code =
            format!("s_mov_b32 s6, 40; s_mov_b32 s7, {flags:#x}; buffer_load_dwordx2 v[8:9], v1, s[4:7], 0 offen");
        let in_range = |dword| if dword < 10 { dword } else { 0 };
        assert_eq!(
            Program::new(gpu, &code).registers(8),
            [lanes(gpu, in_range), lanes(gpu, |lane| in_range(lane + 1))]
        );
    }
}

#[test]
fn structured_buffers_check_the_index() {
    let resource = "s_mov_b32 s12, s4; s_or_b32 s13, s5, 0x80000; s_mov_b32 s14, 5; s_mov_b32 s15, 0x27000";
    for gpu in BOTH {
        let code = format!("{resource}; buffer_load_dword v8, v0, s[12:15], 0 idxen offset:4");
        assert_eq!(Program::new(gpu, &code).registers(8), [lanes(gpu, |lane| if lane < 5 { 2 * lane + 1 } else { 0 })]);
    }
}

#[test]
fn flat_addresses_reach_lds_and_each_lanes_own_scratch() {
    for gpu in BOTH {
        let flat = |aperture: &str, offset: &str| {
            format!(
                "s_mov_b64 s[10:11], {aperture}; v_mov_b32 v2, {offset}; v_mov_b32 v3, s11;
                 flat_store_dword v[2:3], v0;"
            )
        };
        let stores = flat("src_shared_base", "v1") + &flat("src_private_base", "8");
        let code = stores + "ds_read_b32 v8, v1; scratch_load_dword v9, off, off offset:8";
        assert_eq!(Program::new(gpu, &code).registers(8), [lanes(gpu, |lane| lane), lanes(gpu, |lane| lane)]);
    }
}

#[test]
fn loads_direct_to_lds_land_at_m0_plus_the_offset() {
    let code = "s_mov_b32 m0, 16; s_nop 0; global_load_lds_dword v1, s[4:5] offset:8;
                s_waitcnt vmcnt(0); ds_read_b32 v8, v1 offset:24";
    assert_eq!(Program::new(Gpu::Gfx942, code).registers(8), [lanes(Gpu::Gfx942, |lane| lane + 2)]);
}

#[test]
fn atomics_return_the_old_value() {
    let setup = "v_mov_b32 v2, 0; v_mov_b32 v3, 4; v_mov_b32 v4, v0; v_mov_b32 v5, 0; ds_write_b32 v2, v2";
    let run = |gpu, code: &str| Program::new(gpu, &format!("{setup}; {code}")).registers(8);
    let gpu = Gpu::Gfx942;
    assert_eq!(run(gpu, "ds_inc_rtn_u32 v8, v2, v3"), [lanes(gpu, |lane| lane % 5)]);
    assert_eq!(run(gpu, "global_atomic_umax v8, v2, v0, s[4:5] sc0"), [lanes(gpu, |lane| lane.saturating_sub(1))]);
    assert_eq!(run(gpu, "global_atomic_cmpswap v8, v2, v[4:5], s[4:5] sc0"), [lanes(gpu, |lane| (lane > 1).into())]);
    // The two generations take the operands of compare-and-swap in opposite orders.
    assert_eq!(run(gpu, "ds_cmpst_rtn_b32 v8, v2, v5, v3"), [lanes(gpu, |lane| 4 * lane.min(1))]);
    assert_eq!(run(Gpu::Gfx1100, "ds_cmpstore_rtn_b32 v8, v2, v3, v5"), [lanes(Gpu::Gfx1100, |lane| 4 * lane.min(1))]);
    let counted = "s_mov_b32 m0, 0; s_nop 0; ds_append v8; ds_append v8; ds_consume v8; ds_consume v8";
    assert_eq!(run(gpu, counted), [lanes(gpu, |_| 64)]);
    let halves = run(gpu, "v_mov_b32 v3, 0x3f804000; ds_pk_add_rtn_bf16 v8, v2, v3");
    assert_eq!(halves[0][3], 0x4040_40c0);
}

const SET_UP_RESOURCE: &str = "s_add_u32 s0, s0, s17; s_addc_u32 s1, s1, 0";
const SET_UP_FLAT_SCRATCH: &str = "s_add_u32 flat_scratch_lo, s6, s17; s_addc_u32 flat_scratch_hi, s7, 0";

#[test]
fn three_ways_lead_to_the_scratch_of_gfx90a() {
    // The scalar offset counts the bytes of all 64 lanes.
    let code = format!(
        "{SET_UP_RESOURCE}; {SET_UP_FLAT_SCRATCH}; s_movk_i32 s10, 0x200; v_mov_b32 v2, 4;
         buffer_store_dword v0, v2, s[0:3], s10 offen offset:8;
         v_mov_b32 v2, 20; s_mov_b64 s[10:11], src_private_base; v_mov_b32 v3, s11;
         scratch_load_dword v8, v2, off; flat_load_dword v9, v[2:3]; buffer_load_dword v10, off, s[0:3], 0 offset:20"
    );
    for lanes in Program::new(Gpu::Gfx90a, &code).registers::<3>(8) {
        assert_eq!(lanes, (0..64).collect::<Vec<_>>());
    }
}

#[test]
fn a_kernel_for_gfx90a_sets_up_its_scratch() {
    let fault = |code: &str| Program::new(Gpu::Gfx90a, code).fault();
    let cases = [
        "buffer_store_dword v0, off, s[0:3], 0".into(),
        "s_add_u32 s0, s0, s17; buffer_store_dword v0, off, s[0:3], 0".into(),
        format!("{SET_UP_RESOURCE}; buffer_store_dword v0, off, s[0:3], 4"),
        format!("{SET_UP_RESOURCE}; v_mov_b32 v2, 0; scratch_store_dword v2, v0, off"),
    ];
    for code in cases {
        assert!(matches!(fault(&code), Fault::Illegal(_)), "{code}");
    }
    let beyond = format!("{SET_UP_RESOURCE}; buffer_store_dword v0, off, s[0:3], 0 offset:64");
    assert!(matches!(fault(&beyond), Fault::OutOfBounds { .. }));
}

#[test]
fn direct_transfers_between_lds_and_memory() {
    let code = "v_lshlrev_b32 v2, 4, v0; v_mov_b32 v3, -1; ds_write_b32 v2, v3 offset:12; s_mov_b32 m0, 0; SETTLE;
        global_load_lds_dwordx3 v1, s[4:5]; SETTLE; ds_read_b128 v[8:11], v2";
    let found = Program::new(Gpu::Gfx950, code).registers::<4>(8).map(|lanes| lanes[5]);
    assert_eq!(found, [5, 6, 7, u32::MAX]);
    let code = "v_not_b32 v2, v0; ds_write_b32 v1, v2; s_mov_b32 m0, 0; s_or_b32 s5, s5, 0x40000; s_mov_b32 s6, -1;
        s_mov_b32 s7, 0x800000; SETTLE; buffer_store_lds_dword s[4:7], 0 lds";
    let outcome = Program::new(Gpu::Gfx90a, code).run().unwrap();
    assert_eq!(outcome.buffer(0).unwrap()[20..24], (!5u32).to_le_bytes());
}

#[test]
fn six_bit_items_are_transposed_in_blocks_of_sixteen() {
    // In each block, only the last item of the third row is not zero.
    let code = "v_lshlrev_b32 v2, 4, v0; v_and_b32 v3, 15, v0; v_cmp_eq_u32 vcc, 2, v3; v_mov_b64 v[4:5], 0;
        v_mov_b32 v6, 0xfc000000; v_cndmask_b32 v6, 0, v6, vcc; ds_write_b96 v2, v[4:6]; ds_read_b96_tr_b6 v[8:10], v2";
    let [found] = Program::new(Gpu::Gfx950, code).registers(8);
    assert_eq!(found, (0..64).map(|lane| if lane % 16 == 15 { 0x3f << 12 } else { 0 }).collect::<Vec<_>>());
    let fault = |code| Program::new(Gpu::Gfx950, code).fault();
    assert!(matches!(fault("ds_read_b64_tr_b16 v[8:9], v1"), Fault::Misaligned { .. }));
    assert!(matches!(fault("s_mov_b64 exec, 1; ds_read_b64_tr_b16 v[8:9], v1"), Fault::Illegal(_)));
}

#[test]
fn a_wave64_holds_each_transposed_column_in_two_lanes() {
    let address = "v_lshlrev_b32 v2, 4, v0";
    let whole: [_; 4] =
        Program::new(Gpu::Gfx1201, &format!("{address}; global_load_tr_b128 v[8:11], v2, s[4:5]")).registers(8);
    // Lane 10 gets the third half of the lanes from 8 on, each of which read four numbered dwords.
    assert_eq!(whole[0][10], 37 << 16 | 33);
    let halves: [_; 2] =
        Program::new(Gpu::Gfx1201Wave64, &format!("{address}; global_load_tr_b128 v[8:9], v2, s[4:5]")).registers(8);
    for (index, lanes) in halves.iter().enumerate() {
        assert_eq!(*lanes, [&whole[index][..], &whole[index + 2][..]].concat());
    }
}

#[test]
fn scalar_loads_of_rdna4() {
    let code = "s_load_i8 s8, s[4:5], 0x200; s_load_u8 s9, s[4:5], 0x405; s_load_u16 s10, s[4:5], 0x404;
        s_load_b96 s[12:14], s[4:5], 4; SETTLE;
        v_mov_b32 v8, s8; v_mov_b32 v9, s9; v_mov_b32 v10, s10; v_mov_b32 v11, s14";
    assert_eq!(Program::new(Gpu::Gfx1201, code).registers(8).map(|lanes| lanes[0]), [0xffff_ff80, 1, 0x101, 3]);
    assert!(matches!(Program::new(Gpu::Gfx1201, "s_load_u16 s8, s[4:5], 1").fault(), Fault::Misaligned { .. }));
}

#[test]
fn m0_chooses_the_registers_of_a_block() {
    let code = "v_mov_b32 v37, 99; s_mov_b32 m0, 0b1101; global_load_block v[36:67], v1, s[4:5]; SETTLE;
        s_mov_b32 s10, 0; s_mov_b32 m0, 0b1000; scratch_store_block off, v[36:67], s10;
        scratch_load_b32 v35, off, off offset:12";
    assert_eq!(Program::new(Gpu::Gfx1201, code).registers(35).map(|lanes| lanes[5]), [8, 5, 99, 7, 8]);
    let beyond = "s_mov_b32 m0, 0b10000; global_load_block v[36:67], v1, s[4:5]";
    assert!(matches!(Program::new(Gpu::Gfx1201, beyond).fault(), Fault::UndeclaredRegister { .. }));
}

#[test]
fn atomics_of_rdna4() {
    let after = |atomic: &str, data: u32| {
        let code = format!("v_mov_b32 v2, {data:#x}; {atomic} v1, v2, s[4:5]; global_load_b32 v8, v1, s[4:5]");
        let [lanes] = Program::new(Gpu::Gfx1201, &code).registers(8);
        [lanes[3], lanes[7]]
    };
    assert_eq!(after("global_atomic_cond_sub_u32", 5), [3, 2]);
    assert_eq!(after("global_atomic_sub_clamp_u32", 5), [0, 2]);
    // The buffer's small integers are denormals, which are kept. A signalling NaN loses to them.
    assert_eq!(after("global_atomic_add_f32", 5), [8, 12]);
    assert_eq!(after("global_atomic_max_num_f32", 0x7f80_0001), [3, 7]);
}

#[test]
fn addresses_of_rdna4() {
    let signed = "v_mov_b32 v2, -8; scratch_store_b32 v2, v0, off offset:12; scratch_load_b32 v8, off, off offset:4";
    assert_eq!(Program::new(Gpu::Gfx1201, signed).registers(8).map(|lanes| lanes[5]), [5]);
    // The stride is 4, times 8.
    let scaled = "s_mov_b32 s8, s4; s_or_b32 s9, s5, 0x40000; s_mov_b32 s10, 32; s_mov_b32 s11, 0x94000;
        buffer_load_b32 v8, v0, s[8:11], null idxen";
    assert_eq!(Program::new(Gpu::Gfx1201, scaled).registers(8).map(|lanes| lanes[5]), [40]);
}

#[test]
fn an_invalidated_scalar_cache_sees_complete_vector_stores() {
    let code = |wait| {
        format!(
            "global_store_dword v1, v1, s[4:5]; {wait}; s_dcache_inv; s_load_dword s10, s[4:5], 4; SETTLE;
            v_mov_b32 v2, s10"
        )
    };
    assert_eq!(Program::new(Gpu::Gfx942, &code("SETTLE")).registers::<1>(2)[0][0], 4);
    assert!(matches!(Program::new(Gpu::Gfx942, &code("")).fault(), Fault::IncoherentScalarLoad { .. }));
}

#[test]
fn scalar_stores_are_written_back_and_scalar_atomics_return() {
    let store = "s_mov_b32 s10, 9; s_store_dword s10, s[4:5], 0x400; SETTLE";
    assert!(matches!(Program::new(Gpu::Gfx942, store).fault(), Fault::Illegal(_)));
    let code = format!(
        "{store}; s_dcache_wb; SETTLE; s_mov_b32 s11, 2; s_atomic_add s11, s[4:5], 0x400 glc; SETTLE;
        v_mov_b32 v2, s11; v_mov_b32 v3, 0x400; global_load_dword v3, v3, s[4:5]"
    );
    assert_eq!(Program::new(Gpu::Gfx942, &code).registers(2).map(|lanes| lanes[0]), [9, 11]);
}
