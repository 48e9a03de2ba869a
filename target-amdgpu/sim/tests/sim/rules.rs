//! Rules that a launch allows.

use comber_amdgpu_sim::{Fault, Rule};

use crate::harness::{BUFFER_BYTES, Gpu, Program};

#[test]
fn every_rule_is_found_by_its_name() {
    for &rule in Rule::ALL {
        assert_eq!(rule.to_string().parse(), Ok(rule));
    }
    assert!("waits".parse::<Rule>().unwrap_err().to_string().contains("unwaited-load, wait-states"));
}

#[test]
fn an_allowed_rule_warns_once_and_leaves_the_others_in_force() {
    let unwaited = "global_load_dword v2, v1, s[4:5]; v_mov_b32 v3, v2; v_mov_b32 v4, v2";
    let lenient = |body: &str| Program { allowed: &[Rule::UnwaitedLoad], ..Program::new(Gpu::Gfx942, body) };
    let outcome = lenient(unwaited).run().unwrap();
    let [warning] = outcome.warnings() else { panic!("{:?}", outcome.warnings()) };
    assert_eq!(warning.instruction, "v_mov_b32_e32 v3, v2");
    assert_eq!(lenient(unwaited).registers::<1>(4)[0][5], 5);
    let misaligned = format!("{unwaited}; s_load_dword s10, s[4:5], 2");
    assert!(matches!(lenient(&misaligned).fault(), Fault::Misaligned { .. }));
}

#[test]
fn an_allowed_load_out_of_bounds_gives_zero_in_its_own_lanes() {
    let body = format!("v_add_u32 v2, {}, v1; global_load_dword v3, v2, s[4:5]", BUFFER_BYTES - 4);
    let [loaded] = Program { allowed: &[Rule::OutOfBounds], ..Program::new(Gpu::Gfx942, &body) }.registers(3);
    assert_eq!(loaded[..3], [BUFFER_BYTES / 4 - 1, 0, 0]);
}

#[test]
fn an_allowed_register_beyond_the_declared_ones_holds_its_value() {
    let body = "v_mov_b32 v200, 7; v_mov_b32 v2, v200";
    let program = Program { allowed: &[Rule::UndeclaredRegister], ..Program::new(Gpu::Gfx1100, body) };
    assert_eq!(program.registers::<1>(2)[0][0], 7);
}

#[test]
fn no_rule_allows_a_trap() {
    assert!(matches!(Program { allowed: Rule::ALL, ..Program::new(Gpu::Gfx942, "s_trap 2") }.fault(), Fault::Trap));
}
