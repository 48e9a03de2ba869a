//! The float instructions that are more than one line: the steps of division, argument reduction, classes and cubes.

use super::arithmetic::Arithmetic;
use super::float::{DEFAULT_NAN, Format, Rounding, is_signalling, power_of_two, quiet};

/// The power of two by which division scales operands that are near the ends of the range.
fn division_scale(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// `v_div_scale`: scales `value`, one of the other two operands, and says whether the quotient must be scaled back.
pub(super) fn div_scale(arithmetic: Arithmetic, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    let format = arithmetic.format;
    let scale = division_scale(format);
    // The difference of exponents from which a quotient is huge, and the exponent up to which a numerator is tiny.
    let huge = 3 * (format.bias() + 1) / 4;
    let tiny = if format == Format::F64 { 53 } else { format.mantissa_bits() as i32 };
    let is_tiny = |value: f64| value.abs() < format.smallest_normal();
    let scaled_if = |operand: f64, scale| if value == operand { arithmetic.ldexp(value, scale) } else { value };
    let difference = format.biased_exponent(numerator) - format.biased_exponent(denominator);
    // The manuals say that the quotient is denormal. Hardware already scales for 2^-100 over 1, so the bound is taken
    // to mirror the one for a huge quotient.
    let is_quotient_tiny = difference <= -huge;
    if numerator == 0.0 || denominator == 0.0 {
        (DEFAULT_NAN, false)
    } else if difference >= huge {
        (scaled_if(denominator, scale), true)
    } else if is_tiny(denominator) {
        (arithmetic.ldexp(value, scale), false)
    } else if is_tiny(1.0 / denominator) && is_quotient_tiny {
        // The manuals scale up here, which would overflow a denominator this large.
        (scaled_if(denominator, -scale), true)
    } else if is_tiny(1.0 / denominator) {
        (arithmetic.ldexp(value, -scale), false)
    } else if is_quotient_tiny {
        (scaled_if(numerator, scale), true)
    } else if format.biased_exponent(numerator) <= tiny {
        (arithmetic.ldexp(value, scale), false)
    } else {
        (value, false)
    }
}

/// `v_div_fmas`. The manuals give one fixed factor, but undoing `v_div_scale` takes its factor in either direction.
pub(super) fn div_fmas(arithmetic: Arithmetic, a: f64, b: f64, quotient: f64, scale_back: bool) -> f64 {
    if !scale_back {
        return arithmetic.fma(a, b, quotient);
    }
    let scale = division_scale(arithmetic.format);
    arithmetic.scaled_fma(a, b, quotient, if quotient.abs() >= 2.0 { scale } else { -scale })
}

/// `v_div_fixup`: the special cases of division.
pub(super) fn div_fixup(arithmetic: Arithmetic, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let format = arithmetic.format;
    let underflow = -(format.bias() + format.mantissa_bits() as i32);
    if numerator.is_nan() {
        return quiet(numerator);
    }
    if denominator.is_nan() {
        return quiet(denominator);
    }
    if (denominator == 0.0 && numerator == 0.0) || (denominator.is_infinite() && numerator.is_infinite()) {
        return DEFAULT_NAN;
    }
    let magnitude = if denominator == 0.0 || numerator.is_infinite() {
        f64::INFINITY
    } else if denominator.is_infinite()
        || numerator == 0.0
        || format.biased_exponent(numerator) - format.biased_exponent(denominator) < underflow
    {
        0.0
    } else if quotient.is_finite() {
        quotient.abs()
    } else {
        f64::INFINITY
    };
    if denominator.is_sign_negative() == numerator.is_sign_negative() { magnitude } else { -magnitude }
}

/// The first 1201 bits of the fraction of 2/pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// `v_trig_preop_f64`: a 53-bit segment of 2/pi, counted from the first bit that matters for `value`.
pub(super) fn trig_preop(value: f64, segment: u64) -> f64 {
    const SEGMENT_BITS: i32 = 53;
    const FIRST_SHIFTED_EXPONENT: i32 = 1077;
    const FIRST_SCALED_EXPONENT: i32 = 1968;
    let exponent = Format::F64.biased_exponent(value);
    let shift = (segment % 32) as i32 * SEGMENT_BITS + (exponent - FIRST_SHIFTED_EXPONENT).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = (word(shift / 64) << 64) | word(shift / 64 + 1);
    let bits = (window << (shift % 64)) >> (128 - SEGMENT_BITS);
    let mut scale = -SEGMENT_BITS - shift;
    if exponent >= FIRST_SCALED_EXPONENT {
        scale += division_scale(Format::F64);
    }
    Arithmetic { rounding: Rounding::TowardZero, ..Arithmetic::nearest(Format::F64) }.ldexp(bits as f64, scale)
}

/// `v_fract`, which stays below one even for a tiny negative value.
pub(super) fn fract(arithmetic: Arithmetic, value: f64) -> f64 {
    let below_one = 1.0 - power_of_two(-1 - arithmetic.format.mantissa_bits() as i32);
    let fraction = arithmetic.add(value, -value.floor());
    if fraction > below_one { below_one } else { fraction }
}

/// The sine of `turns` plus some quarter turns, exact at multiples of a quarter.
pub(super) fn sine(turns: f64, extra_quarters: i64) -> f64 {
    if turns == 0.0 && extra_quarters == 0 {
        return turns;
    }
    let quarters = 4.0 * (turns - turns.round());
    let angle = (quarters - quarters.round()) * std::f64::consts::FRAC_PI_2;
    match (quarters.round() as i64 + extra_quarters).rem_euclid(4) {
        0 => angle.sin(),
        1 => angle.cos(),
        2 => 0.0 - angle.sin(),
        _ => -angle.cos(),
    }
}

/// The bit of a `v_cmp_class` mask that matches `value`.
pub(super) fn class_bit(format: Format, value: f64) -> u32 {
    if value.is_nan() {
        return if is_signalling(value) { 0 } else { 1 };
    }
    let magnitude = value.abs();
    let rank = if magnitude == 0.0 {
        0
    } else if magnitude < format.smallest_normal() {
        1
    } else if magnitude.is_finite() {
        2
    } else {
        3
    };
    // Bits 2 to 9 run from negative infinity to positive infinity.
    if value.is_sign_negative() { 5 - rank } else { 6 + rank }
}

/// Where a direction meets a cube map.
pub(super) struct CubeFace {
    pub id: f64,
    pub s: f64,
    pub t: f64,
    pub major_axis: f64,
}

pub(super) fn cube(x: f64, y: f64, z: f64) -> CubeFace {
    let face = |id, s, t, major: f64| CubeFace { id, s, t, major_axis: 2.0 * major };
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { face(5.0, -x, -y, z) } else { face(4.0, x, -y, z) }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { face(3.0, x, -z, y) } else { face(2.0, x, z, y) }
    } else if x < 0.0 {
        face(1.0, z, -y, x)
    } else {
        face(0.0, -z, -y, x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The Newton-Raphson sequence that compilers emit for a correctly rounded division.
    fn divide(format: Format, numerator: f64, denominator: f64) -> f64 {
        let arithmetic = Arithmetic::nearest(format);
        let round = |value| format.widen(format.narrow(value, Rounding::Nearest));
        let fma = |a, b, c| round(arithmetic.fma(a, b, c));
        let (d, _) = div_scale(arithmetic, denominator, denominator, numerator);
        let d = round(d);
        let (n, scale_back) = div_scale(arithmetic, numerator, denominator, numerator);
        let n = round(n);
        let estimate = round(1.0 / d);
        let reciprocal = fma(fma(-d, estimate, 1.0), estimate, estimate);
        let quotient = round(n * reciprocal);
        let quotient = fma(fma(-d, quotient, n), reciprocal, quotient);
        let quotient = round(div_fmas(arithmetic, fma(-d, quotient, n), reciprocal, quotient, scale_back));
        div_fixup(arithmetic, quotient, denominator, numerator)
    }

    #[test]
    fn the_division_steps_round_correctly_over_the_whole_range() {
        let mut state = 1u64;
        let mut random = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            state
        };
        for _ in 0..200_000 {
            let n = random();
            let d = random();
            let expected = f64::from_bits(n) / f64::from_bits(d);
            let found = divide(Format::F64, f64::from_bits(n), f64::from_bits(d));
            assert!(expected.is_nan() || found.to_bits() == expected.to_bits(), "{n:#x} / {d:#x}");
            let n = f32::from_bits((n >> 32) as u32);
            let d = f32::from_bits((d >> 32) as u32);
            let found = divide(Format::F32, n.into(), d.into()) as f32;
            assert!((n / d).is_nan() || found.to_bits() == (n / d).to_bits(), "{n:e} / {d:e}");
        }
    }

    #[test]
    fn a_scaled_quotient_is_rounded_once() {
        // The reciprocal lies just above a tie, by less than quadruple precision holds.
        let denominator = f64::from_bits(power_of_two(-800).to_bits() - 1);
        assert_eq!(divide(Format::F64, 1.0, denominator), 1.0 / denominator);
    }

    #[test]
    fn a_small_quotient_scales_only_its_numerator() {
        let arithmetic = Arithmetic::nearest(Format::F32);
        let small = power_of_two(-100);
        assert_eq!(div_scale(arithmetic, small, 1.0, small), (power_of_two(-36), true));
        assert_eq!(div_scale(arithmetic, 1.0, 1.0, small), (1.0, true));
    }

    #[test]
    fn segments_of_two_over_pi_add_up() {
        assert_eq!(trig_preop(1.0, 0) + trig_preop(1.0, 1), std::f64::consts::FRAC_2_PI);
    }
}
