//! RDNA4's split and named barriers.

use comber_amdgpu_sim::Fault;

use crate::harness::{Gpu, Program, dwords};
use crate::waits::needs;

/// Puts the wave's position in `s10`.
const POSITION: &str = "s_bfe_u32 s10, ttmp8, 0x50019";

fn program(waves: u32, code: &str) -> Program {
    Program { waves, ..Program::new(Gpu::Gfx1201, code) }
}

/// What each wave has in `s12` after the code.
fn answers(waves: u32, code: &str) -> Vec<u32> {
    let outcome = program(waves, &format!("{code}; v_mov_b32 v2, s12; global_store_b32 v1, v2, s[4:5]")).run().unwrap();
    dwords(outcome.buffer(0).unwrap()).into_iter().step_by(32).take(waves as usize).collect()
}

#[test]
fn a_store_is_waited_for_before_the_signal() {
    let read = "v_xor_b32 v2, 0x80, v1; ds_load_b32 v3, v2";
    let code = format!("ds_store_b32 v1, v0; ?; s_barrier_signal -1; s_wait_dscnt 0; s_barrier_wait -1; {read}");
    assert!(matches!(needs(Gpu::Gfx1201, &code, "s_wait_dscnt 0", "s_nop 0"), Fault::UnwaitedStore { .. }));
    // Nothing orders a store after the signal, so reading it is the program's own race.
    program(2, &format!("s_barrier_signal -1; ds_store_b32 v1, v0; s_barrier_wait -1; {read}")).run().unwrap();
}

#[test]
fn the_first_to_signal_learns_so_through_kmcnt() {
    let code = "s_barrier_signal_isfirst -1; ?; s_cselect_b32 s12, 1, 0; s_barrier_wait -1";
    assert_eq!(answers(3, &code.replace('?', "s_wait_kmcnt 0")), [1, 0, 0]);
    assert!(matches!(program(3, &code.replace('?', "s_nop 0")).fault(), Fault::UnwaitedLoad { .. }));
}

#[test]
fn the_state_counts_members_and_signals() {
    let code = "s_get_barrier_state s12, -1; s_wait_kmcnt 0; s_barrier_signal -1; s_barrier_wait -1";
    assert_eq!(answers(3, code), [0x31, 0x1_0031, 0x2_0031]);
}

#[test]
fn a_wait_and_a_signal_need_each_other() {
    for code in ["s_barrier_wait -1", "s_barrier_signal -1"] {
        assert!(matches!(program(2, code).fault(), Fault::Illegal(_)), "{code}");
        program(1, code).run().unwrap();
    }
}

#[test]
fn a_named_barrier_holds_only_its_members() {
    // The second wave writes, the first reads, and the third has nothing to do with it.
    let code = |members: u32| {
        format!(
            "{POSITION}; s_mov_b32 m0, {:#x}; s_barrier_init m0; s_barrier_join 5;
             s_barrier_signal -1; s_barrier_wait -1; s_cmp_eq_u32 s10, 2; s_cbranch_scc0 1; s_endpgm;
             v_mov_b32 v2, 0; v_mov_b32 v3, s10;
             s_mov_b32 exec_lo, s10; ds_store_b32 v2, v3; s_mov_b32 exec_lo, -1; s_wait_dscnt 0;
             s_barrier_signal 5; s_barrier_wait 1; ds_load_b32 v3, v2; s_wait_dscnt 0; v_readfirstlane_b32 s13, v3;
             s_barrier_leave; s_wait_kmcnt 0; s_addc_u32 s12, s13, 0",
            members << 16 | 5
        )
    };
    assert_eq!(answers(3, &code(2))[..2], [1, 2]);
    assert!(matches!(program(3, &code(3)).fault(), Fault::Illegal(_)));
}
