//! Float operations at the edges of their range, against the host's results.

use comber_target_amdgpu::compile;

use crate::support::{PROCESSORS, check_results, kernel, run, verifying};

const EDGES: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -2.0,
    3.0,
    -3.0,
    0.5,
    -0.5,
    1.0001,
    77.7,
    1e10,
    f32::INFINITY,
    -f32::INFINITY,
    f32::NAN,
];

/// `body` makes `%r` of `%a`, for each input.
fn results(cpu: &str, attributes: &str, body: &str, inputs: &[f32]) -> Vec<f32> {
    let body = format!("%a = bitcast i32 %x to float\n{body}\n%result = bitcast float %r to i32");
    let code = compile(&kernel(attributes, &body), &verifying(cpu)).unwrap().bytes;
    let words: Vec<u32> = inputs.iter().map(|input| input.to_bits()).collect();
    run(&code, &words).into_iter().map(f32::from_bits).collect()
}

fn is_near(found: f32, expected: f64, ulps: u32) -> bool {
    let expected = expected as f32;
    if expected.is_nan() {
        return found.is_nan();
    }
    let allowed = if expected.is_normal() { ulps } else { 0 };
    found.to_bits().abs_diff(expected.to_bits()) <= allowed
}

fn constant(value: f32) -> String {
    format!("0x{:016X}", f64::from(value).to_bits())
}

#[test]
fn pow_has_the_answers_of_c() {
    for cpu in PROCESSORS {
        for base in EDGES {
            let body = format!(
                "%base = call float @llvm.arithmetic.fence(float {})
                %r = call float @llvm.pow(float %base, float %a)",
                constant(base)
            );
            for (exponent, found) in EDGES.into_iter().zip(results(cpu, "", &body, &EDGES)) {
                let expected = f64::from(base).powf(exponent.into());
                assert!(is_near(found, expected, 4), "{cpu}: {base} to the {exponent} gives {found}, not {expected}");
            }
        }
    }
}

#[test]
fn a_large_angle_keeps_its_phase() {
    let angles: Vec<f32> = (0..128).map(|power| 1.234_567 * 2f32.powi(power)).collect();
    for cpu in PROCESSORS {
        for (name, exact) in [("sin", f64::sin as fn(f64) -> f64), ("cos", f64::cos)] {
            let body = format!("%r = call float @llvm.{name}(float %a)");
            for (&angle, found) in angles.iter().zip(results(cpu, "", &body, &angles)) {
                let expected = exact(angle.into());
                assert!(
                    (f64::from(found) - expected).abs() < 1e-6,
                    "{cpu}: {name}({angle}) is {expected}, not {found}"
                );
            }
        }
    }
}

#[test]
fn an_approximate_reciprocal_keeps_zeros_and_infinities() {
    let body = "%wide = fpext float %a to double
        %inverse = fdiv afn double 1.0, %wide
        %r = fptrunc double %inverse to float";
    for cpu in PROCESSORS {
        for (input, found) in EDGES.into_iter().zip(results(cpu, "", body, &EDGES)) {
            assert!(is_near(found, 1.0 / f64::from(input), 1), "{cpu}: 1 / {input} gives {found}");
        }
    }
}

#[test]
fn division_follows_the_denormal_mode_of_the_caller() {
    let callee = "define internal float @divide(float %a, float %b) noinline \"denormal-fp-math\"=\"dynamic\" {
          %q = fdiv float %a, %b
          ret float %q
        }";
    let body = "%a = bitcast i32 %x to float
        %q = call float @divide(float %a, float 7.0)
        %result = bitcast float %q to i32";
    let inputs: Vec<u32> = (1..=64).map(|step| step * 0x0023_4567).collect();
    let flush = |value: f32| if value.is_normal() { value } else { 0.0 };
    for cpu in PROCESSORS {
        for (mode, settle) in [("ieee", std::convert::identity as fn(f32) -> f32), ("preserve-sign", flush)] {
            let source = kernel(&format!("\"denormal-fp-math-f32\"=\"{mode}\""), body) + "\n" + callee;
            let code = compile(&source, &verifying(cpu)).unwrap().bytes;
            let quotient = |&bits: &u32| settle(settle(f32::from_bits(bits)) / 7.0).to_bits();
            assert_eq!(run(&code, &inputs), inputs.iter().map(quotient).collect::<Vec<_>>(), "{cpu} {mode}");
        }
    }
}

#[test]
fn a_narrow_conversion_out_of_range_gives_the_low_bits() {
    for float in ["half", "float", "double"] {
        for conversion in ["fptoui", "fptosi"] {
            let body = format!(
                "%scaled = mul i32 %x, -9
                %float = sitofp i32 %scaled to {float}
                %byte = {conversion} {float} %float to i8
                %result = zext i8 %byte to i32"
            );
            check_results(&kernel("", &body), |x| (x * 9).wrapping_neg() & 0xff);
        }
    }
}
