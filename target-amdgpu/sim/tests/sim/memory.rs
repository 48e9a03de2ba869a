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
