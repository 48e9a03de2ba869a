//! Whole kernels that would meet an erratum. The simulator refuses any that still does.

use comber_amdgpu_sim::{Error, Fault, Kernel, Launch};
use comber_target_amdgpu::compile;

use crate::support::{check_results, kernel, run, verifying};

const LANES: u32 = 64;

fn compiled(source: &str, cpu: &str, level: u8) -> Vec<u8> {
    let mut options = verifying(cpu);
    options.opt_level = level;
    compile(source, &options).unwrap_or_else(|error| panic!("{error}\n{source}")).bytes
}

/// Runs a kernel on the numbers below 64, with and without optimisation.
fn check_on(cpu: &str, source: &str, expected: impl Fn(u32) -> u32) {
    let inputs: Vec<u32> = (0..LANES).collect();
    let expected: Vec<u32> = (0..LANES).map(expected).collect();
    for level in [0, 3] {
        assert_eq!(run(&compiled(source, cpu, level), &inputs), expected, "{cpu} -O{level}");
    }
}

#[test]
fn a_trap_stops_the_wave_exactly_if_a_lane_reaches_it() {
    for trap in ["llvm.trap()", "llvm.ubsantrap(i8 3)"] {
        let guard = format!(
            "%is_bad = icmp eq i32 %x, 100
              br i1 %is_bad, label %bad, label %good
            bad:
              call void @{trap}
              br label %good
            good:
              %result = add i32 %x, 1"
        );
        let callee = format!("define i32 @checked(i32 %x) noinline {{ {guard}\n ret i32 %result }}");
        let with_call = kernel("", "%result = call i32 @checked(i32 %x)") + &callee;
        for source in [kernel("", &guard), with_call] {
            check_results(&source, |x| x + 1);
            for (cpu, level) in [("gfx942", 3), ("gfx1100", 0), ("gfx1100", 3), ("gfx1103", 3), ("gfx1150", 3)] {
                let words: Vec<u8> = (50..50 + LANES).flat_map(u32::to_le_bytes).collect();
                let launch = Launch::new([1, 1, 1], [LANES, 1, 1]).buffer(words);
                let error = Kernel::load(&compiled(&source, cpu, level), "k").unwrap().run(&launch).unwrap_err();
                assert!(matches!(&error, Error::Violation(it) if it.fault == Fault::Trap), "{cpu} -O{level}: {error}");
            }
        }
    }
}

#[test]
fn a_shift_by_the_last_vgpr_in_inline_assembly() {
    let body = r#"%wide = zext i32 %x to i64
        %shifted = call i64 asm "v_lshlrev_b64 $0, $1, $0", "=v,{v31},0"(i32 3, i64 %wide)
        %result = trunc i64 %shifted to i32"#;
    check_on("gfx942", &kernel("", body), |x| x << 3);
}

#[test]
fn a_pair_of_one_parity_in_inline_assembly() {
    let body = r#"%pair = call { i32, i32 } asm "v_dual_mov_b32 $0, $2 :: v_dual_mov_b32 $1, $3",
            "={v10},={v11},{v4},{v6}"(i32 %x, i32 7)
        %first = extractvalue { i32, i32 } %pair, 0
        %second = extractvalue { i32, i32 } %pair, 1
        %result = sub i32 %first, %second"#;
    check_on("gfx1100", &kernel("", body), |x| x.wrapping_sub(7));
}

#[test]
fn unlike_mfmas_share_an_accumulator_across_a_call() {
    let singles = "call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float 1.0, float 1.0";
    let ones = "<4 x half> splat (half 1.0)";
    let halves = format!("call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16({ones}, {ones}");
    let controls = "i32 0, i32 0, i32 0)";
    let body = format!(
        "%start = uitofp i32 %x to float
        %sums = insertelement <4 x float> zeroinitializer, float %start, i32 0
        %first = {singles}, <4 x float> %sums, {controls}
        %second = {halves}, <4 x float> %first, {controls}
        %third = call <4 x float> @more(<4 x float> %second)
        %fourth = {halves}, <4 x float> %third, {controls}
        %sum = extractelement <4 x float> %fourth, i32 0
        %result = fptoui float %sum to i32"
    );
    let callee = format!(
        "define <4 x float> @more(<4 x float> %sums) noinline convergent {{
          %more = {singles}, <4 x float> %sums, {controls}
          ret <4 x float> %more
        }}"
    );
    check_on("gfx942", &(kernel("", &body) + &callee), |x| x + 4 + 16 + 4 + 16);
}
