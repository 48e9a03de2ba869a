//! Waits for loads, and for stores that another wave reads.

use comber_amdgpu_sim::Fault;

use crate::harness::{Gpu, Program};

const BOTH: [Gpu; 2] = [Gpu::Gfx942, Gpu::Gfx1100];

/// `code` is right with `cure` in place of its `?`, and is refused with `short` there.
#[track_caller]
pub fn needs(gpu: Gpu, code: &str, cure: &str, short: &str) -> Fault {
    let program = |filler| Program { waves: 2, ..Program::new(gpu, &code.replace('?', filler)) };
    program(cure).run().unwrap();
    program(short).fault()
}

#[track_caller]
fn needs_wait(gpu: Gpu, code: &str, cure: &str, short: &str) {
    let fault = needs(gpu, code, &format!("s_waitcnt {cure}"), &format!("s_waitcnt {short}"));
    assert!(matches!(fault, Fault::UnwaitedLoad { .. }), "{fault}");
}

#[test]
fn vector_loads_complete_in_order() {
    let loads = "global_load_dword v2, v1, s[4:5]; global_load_dword v3, v1, s[4:5]";
    for gpu in BOTH {
        needs_wait(gpu, &format!("{loads}; ?; v_mov_b32 v4, v2"), "vmcnt(1)", "vmcnt(2)");
        needs_wait(gpu, &format!("{loads}; ?; v_mov_b32 v3, 0"), "vmcnt(0)", "vmcnt(1)");
        needs_wait(gpu, &format!("{loads}; ?; ds_read_b32 v3, v1"), "vmcnt(0)", "lgkmcnt(0)");
        Program::new(gpu, &format!("{loads}; global_load_dword v2, v1, s[4:5]")).run().unwrap();
    }
}

#[test]
fn stores_count_with_loads_only_on_gfx942() {
    let code = "global_load_dword v2, v1, s[4:5]; s_nop 0; global_store_dword v1, v0, s[4:5]; ?; v_mov_b32 v4, v2";
    needs_wait(Gpu::Gfx942, code, "vmcnt(1)", "vmcnt(2)");
    needs_wait(Gpu::Gfx1100, code, "vmcnt(0)", "vmcnt(1)");
}

#[test]
fn scalar_loads_complete_in_any_order() {
    for gpu in BOTH {
        let scalars = "s_load_dword s10, s[0:1], 0; s_load_dword s11, s[0:1], 0; ?; s_mov_b32 s12, s10";
        needs_wait(gpu, scalars, "lgkmcnt(0)", "lgkmcnt(1)");
        needs_wait(
            gpu,
            "ds_read_b32 v2, v1; s_load_dword s10, s[0:1], 0; ?; v_mov_b32 v4, v2",
            "lgkmcnt(0)",
            "lgkmcnt(1)",
        );
        needs_wait(gpu, "ds_read_b32 v2, v1; ds_read_b32 v3, v1; ?; v_mov_b32 v4, v2", "lgkmcnt(1)", "lgkmcnt(2)");
    }
}

#[test]
fn flat_loads_need_both_counters() {
    let code = "v_mov_b32 v2, s4; v_mov_b32 v3, s5; flat_load_dword v4, v[2:3];
                flat_load_dword v5, v[2:3]; ?; v_mov_b32 v6, v4";
    needs_wait(Gpu::Gfx942, code, "vmcnt(0) lgkmcnt(0)", "vmcnt(1) lgkmcnt(1)");
    needs_wait(Gpu::Gfx1100, code, "vmcnt(1) lgkmcnt(1)", "vmcnt(0)");
}

#[test]
fn the_valu_waits_for_a_load_to_the_other_half() {
    needs_wait(Gpu::Gfx1100, "global_load_d16_b16 v2, v1, s[4:5]; ?; v_mov_b16 v2.h, 0", "vmcnt(0)", "vmcnt(1)");
}

#[test]
fn lds_stores_are_waited_for_before_a_barrier() {
    // Each wave reads the other's lanes, after a wait that comes too late to help.
    for gpu in BOTH {
        let other = 4 * gpu.wave_size();
        let code = format!(
            "ds_write_b32 v1, v0; ?; s_barrier; s_waitcnt lgkmcnt(0); v_xor_b32 v2, {other}, v1; ds_read_b32 v3, v2"
        );
        assert!(matches!(needs(gpu, &code, "s_waitcnt lgkmcnt(0)", "s_nop 0"), Fault::UnwaitedStore { .. }));
    }
}

#[test]
fn global_stores_need_a_wait_and_an_invalidation_only_in_wgp_mode() {
    let code = |release: &str, acquire: &str| {
        format!(
            "global_store_dword v1, v0, s[4:5]; {release}; s_barrier; {acquire};
             v_xor_b32 v2, 0x80, v1; global_load_dword v3, v2, s[4:5]"
        )
    };
    let wait = "s_waitcnt_vscnt null, 0";
    let invalidate = "buffer_gl0_inv";
    assert!(matches!(
        needs(Gpu::Gfx1100, &code("?", invalidate), wait, "s_waitcnt vmcnt(0)"),
        Fault::UnwaitedStore { .. }
    ));
    assert!(matches!(needs(Gpu::Gfx1100, &code(wait, "?"), invalidate, "s_nop 0"), Fault::StaleCache { .. }));
    let bare = code("s_nop 0", "s_nop 0");
    Program { waves: 2, cu_mode: true, ..Program::new(Gpu::Gfx1100, &bare) }.run().unwrap();
    Program { waves: 2, ..Program::new(Gpu::Gfx942, &bare.replace("0x80", "0x100")) }.run().unwrap();
}

#[test]
fn a_store_is_waited_for_before_the_atomic_that_tells_another_work_group() {
    let program = |wait: &str| {
        let code = format!(
            "global_load_dword v2, v1, s[4:5]; s_waitcnt vmcnt(0); global_store_dword v1, v0, s[4:5]; {wait};
             global_atomic_add v1, v0, s[4:5] offset:1024"
        );
        Program { groups: 2, ..Program::new(Gpu::Gfx942, &code) }
    };
    program("s_waitcnt vmcnt(0)").run().unwrap();
    assert!(matches!(program("s_nop 0").fault(), Fault::UnwaitedStore { .. }));
}

#[test]
fn a_load_direct_to_lds_is_waited_for_by_vmcnt() {
    let code = "s_mov_b32 m0, 0; s_nop 0; global_load_lds_dword v1, s[4:5]; ?; ds_read_b32 v2, v1";
    let fault = needs(Gpu::Gfx942, code, "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)");
    assert!(matches!(fault, Fault::UnwaitedStore { .. }));
}

#[track_caller]
fn needs_on_rdna4(code: &str, cure: &str, short: &str) {
    let fault = needs(Gpu::Gfx1201, code, cure, short);
    assert!(matches!(fault, Fault::UnwaitedLoad { .. }), "{fault}");
}

#[test]
fn rdna4_counts_each_kind_of_access_apart() {
    let load = "global_load_b32 v2, v1, s[4:5]";
    let mixed = format!("{load}; ds_load_b32 v3, v1; ds_load_b32 v4, v1; s_load_b32 s10, s[0:1], 0; ?");
    needs_on_rdna4(&format!("{mixed}; v_mov_b32 v5, v3"), "s_wait_dscnt 1", "s_wait_kmcnt 0");
    needs_on_rdna4(&format!("{mixed}; v_mov_b32 v5, s10"), "s_wait_kmcnt 0", "s_wait_dscnt 0");
    needs_on_rdna4(&format!("{mixed}; v_or_b32 v5, v2, v3"), "s_wait_loadcnt_dscnt 1", "s_wait_storecnt_dscnt 1");
    needs_on_rdna4(&format!("{load}; global_inv; ?; v_mov_b32 v5, v2"), "s_wait_loadcnt 1", "s_wait_loadcnt 2");
    needs_on_rdna4(&format!("{load}; global_wb; ?; v_mov_b32 v5, v2"), "s_wait_loadcnt 0", "s_wait_loadcnt 1");
}

#[test]
fn loads_of_rdna4_write_their_registers_in_any_order() {
    let load = "global_load_b32 v2, v1, s[4:5]";
    needs_on_rdna4(&format!("{load}; ?; {load}"), "s_wait_loadcnt 0", "s_wait_loadcnt 1");
}

#[test]
fn only_a_scope_beyond_the_compute_unit_passes_its_cache() {
    let code = |acquire: &str, scope: &str| {
        format!(
            "global_store_b32 v1, v0, s[4:5]; s_wait_storecnt 0; s_barrier_signal -1; s_barrier_wait -1; {acquire};
             v_xor_b32 v2, 0x80, v1; global_load_b32 v3, v2, s[4:5] {scope}"
        )
    };
    let stale = |code: &str, cure, short| matches!(needs(Gpu::Gfx1201, code, cure, short), Fault::StaleCache { .. });
    assert!(stale(&code("global_inv ?", ""), "scope:SCOPE_SE", "scope:SCOPE_CU"));
    assert!(stale(&code("s_nop 0", "?"), "scope:SCOPE_SE", "th:TH_LOAD_NT"));
}

#[test]
fn a_full_counter_proves_its_oldest_load_complete() {
    let code = |later| format!("ds_read_b32 v2, v1; {} v_mov_b32 v4, v2", "ds_read_b32 v3, v1;".repeat(later));
    Program::new(Gpu::Gfx942, &code(15)).run().unwrap();
    assert!(matches!(Program::new(Gpu::Gfx942, &code(14)).fault(), Fault::UnwaitedLoad { .. }));
}
