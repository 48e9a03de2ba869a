//! The float operations that have an error bound, and the modes that flush denormals.

use super::{main_setups, run_source};
use crate::generate::values;
use crate::random::Random;
use crate::semantics::float::{decode, encode, infinity, is_nan, least_normal, magnitude};
use crate::types::{Scalar, read_element};

const ROWS: usize = 2048;
const FLUSH_SINGLES: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;
const FLUSH_ALL: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;

/// An instruction on `%a` and `%b`, with `T` for their type, and the same on the host.
type Function = (&'static str, fn(f64, f64) -> f64);

/// Runs `instruction` on random operands, and has `is_right` judge each `[a, b, result]`.
fn check(ty: Scalar, instruction: &str, attributes: &str, is_right: impl Fn([u128; 3]) -> bool) {
    let source = format!(
        "define amdgpu_kernel void @test(ptr addrspace(1) %rows) {attributes} {{
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %first = getelementptr [64 x [2 x T]], ptr addrspace(1) %rows, i32 %group, i32 %item
          %second = getelementptr T, ptr addrspace(1) %first, i32 1
          %a = load T, ptr addrspace(1) %first
          %b = load T, ptr addrspace(1) %second
          %result = {instruction}
          store T %result, ptr addrspace(1) %first
          ret void
        }}"
    )
    .replace('T', &ty.times(1).to_string());
    let random = &mut Random(0);
    let operands: Vec<u128> = (0..2 * ROWS).map(|_| values::value(random, ty)).collect();
    let mut bytes = Vec::new();
    for &operand in &operands {
        ty.append(operand, &mut bytes);
    }
    for setup in main_setups() {
        let results = run_source(&source, &setup, ROWS as u32, bytes.clone());
        for (pair, row) in operands.chunks(2).zip(results.chunks(2 * ty.bytes())) {
            let row = [pair[0], pair[1], read_element(&row[..ty.bytes()])];
            let numbers = row.map(|bits| decode(ty, bits));
            assert!(is_right(row), "{ty:?} {instruction} {attributes}, {setup}: {numbers:?}");
        }
    }
}

/// How many numbers of the format lie from one to the other. Two NaNs are no distance apart.
fn distance(ty: Scalar, a: u128, b: u128) -> u128 {
    match (is_nan(ty, a), is_nan(ty, b)) {
        (true, true) => 0,
        (false, false) => a.abs_diff(b),
        _ => u128::MAX,
    }
}

fn flush(ty: Scalar, bits: u128) -> u128 {
    if bits & infinity(ty) == 0 { bits & ty.sign_bit() } else { bits }
}

/// What the host computes, rounded to the format.
fn on_host(ty: Scalar, host: fn(f64, f64) -> f64, a: u128, b: u128) -> u128 {
    encode(ty, host(decode(ty, a), decode(ty, b)))
}

/// Whether a result is the exact one, flushed or not.
fn is_exact_or_flushed(ty: Scalar, result: u128, exact: u128) -> bool {
    // A result that rounds up to the least normal number may count as denormal.
    let below = if magnitude(ty, exact) == least_normal(ty) { exact - 1 } else { exact };
    distance(ty, result, exact) == 0 || distance(ty, result, flush(ty, below)) == 0
}

const EXPONENTIALS_AND_LOGARITHMS: [Function; 6] = [
    ("call T @llvm.exp(T %a)", |a, _| a.exp()),
    ("call T @llvm.exp2(T %a)", |a, _| a.exp2()),
    ("call T @llvm.exp10(T %a)", |a, _| 10f64.powf(a)),
    ("call T @llvm.log(T %a)", |a, _| a.ln()),
    ("call T @llvm.log2(T %a)", |a, _| a.log2()),
    ("call T @llvm.log10(T %a)", |a, _| a.log10()),
];

#[test]
fn exponentials_and_logarithms_are_within_two_units() {
    for ty in [Scalar::Half, Scalar::BFloat, Scalar::Float] {
        for (instruction, host) in EXPONENTIALS_AND_LOGARITHMS {
            check(ty, instruction, "", |[a, _, result]| distance(ty, result, on_host(ty, host, a, 0)) <= 2);
        }
    }
}

#[test]
fn division_and_square_root_keep_the_accuracy_that_they_ask_for() {
    let ty = Scalar::Float;
    let functions: [Function; 3] = [
        ("fdiv T %a, %b, !fpmath !{float 2.5}", |a, b| a / b),
        ("fdiv T 1.0, %a, !fpmath !{float 2.5}", |a, _| a.recip()),
        ("call T @llvm.sqrt(T %a), !fpmath !{float 2.5}", |a, _| a.sqrt()),
    ];
    for (instruction, host) in functions {
        check(ty, instruction, "", |[a, b, result]| distance(ty, result, on_host(ty, host, a, b)) <= 2);
    }
}

/// Where denormals may be flushed, each of the operands and the result is either flushed or kept. Nothing else changes.
#[test]
fn flushing_denormals_changes_nothing_else() {
    let functions: [Function; 7] = [
        ("fadd T %a, %b", |a, b| a + b),
        ("fmul T %a, %b", |a, b| a * b),
        ("fdiv T %a, %b", |a, b| a / b),
        ("frem T %a, %b", |a, b| a % b),
        ("call T @llvm.sqrt(T %a)", |a, _| a.sqrt()),
        ("call T @llvm.ceil(T %a)", |a, _| a.ceil()),
        ("call T @llvm.round(T %a)", |a, _| a.round()),
    ];
    for (ty, mode) in [(Scalar::Float, FLUSH_SINGLES), (Scalar::Half, FLUSH_ALL), (Scalar::Double, FLUSH_ALL)] {
        for (instruction, host) in functions {
            check(ty, instruction, mode, |[a, b, result]| {
                let from_kept = on_host(ty, host, a, b);
                let from_flushed = on_host(ty, host, flush(ty, a), flush(ty, b));
                is_exact_or_flushed(ty, result, from_kept) || is_exact_or_flushed(ty, result, from_flushed)
            });
        }
        let canonicalize = "call T @llvm.canonicalize(T %a)";
        check(ty, canonicalize, mode, |[a, _, result]| distance(ty, result, flush(ty, a)) == 0);
    }
}

/// Half and double keep their denormals when only `float` flushes.
#[test]
fn each_format_has_its_own_mode() {
    for ty in [Scalar::Half, Scalar::Double] {
        let functions: [Function; 2] = [("fmul T %a, %b", |a, b| a * b), ("fdiv T %a, %b", |a, b| a / b)];
        for (instruction, host) in functions {
            check(ty, instruction, FLUSH_SINGLES, |[a, b, result]| distance(ty, result, on_host(ty, host, a, b)) == 0);
        }
    }
}
