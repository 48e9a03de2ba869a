//! C's `pow` of a `half` or a `float`, as `exp2(y * log2(x))` in 64-bit fixed point.
//!
//! GLSL's `Pow` has no special cases, and loses more bits the larger the exponent is. This one is within an ulp.

use std::f64::consts::{LN_2, SQRT_2};

use comber_codegen::legalize::float_constant;
use comber_mir::IntPredicate::{Eq, Sge, Sgt, Slt, Ugt};
use comber_mir::{Builder, G, Type, VReg};

use super::format::{Format, Parts, any};

const LONG: Type = Type::I64;
const LONG_BITS: i64 = 64;
/// The bits after the point of a logarithm. Those before it hold a sign and numbers up to [`LOGARITHM_LIMIT`].
const LOGARITHM_POINT: i64 = 54;
/// Two to the power of this, or of its negative, is out of the range of a `float`.
const LOGARITHM_LIMIT: i64 = 256;
/// This many terms of the series for a logarithm give 30 bits.
const LOGARITHM_TERMS: i32 = 7;
/// This many terms of the series for an exponential give 30 bits.
const EXPONENTIAL_TERMS: i32 = 12;

/// A polynomial in a fraction that fills its integer, with `point` bits after the point of each coefficient and of the
/// result. The highest coefficient comes first.
fn polynomial(b: &mut Builder, fraction: VReg, coefficients: impl Iterator<Item = f64>, point: i32) -> VReg {
    let mut total = None;
    for coefficient in coefficients {
        let mut term = b.bits(LONG, (coefficient * 2f64.powi(point)) as u128);
        if let Some(total) = total {
            let product = b.binary(G::UMulH, total, fraction);
            term = b.binary(G::Add, term, product);
        }
        total = Some(term);
    }
    total.expect("a polynomial has a coefficient")
}

fn negate_if(b: &mut Builder, condition: VReg, value: VReg) -> VReg {
    let zero = b.int(LONG, 0);
    let negated = b.binary(G::Sub, zero, value);
    b.select(condition, negated, value)
}

/// The ratio of two integers of up to 32 bits, which is below one, as a fraction that fills its integer.
fn ratio(b: &mut Builder, top: VReg, bottom: VReg) -> VReg {
    const DIGIT_BITS: i64 = LONG_BITS / 2;
    let scaled = b.binary_imm(G::Shl, top, DIGIT_BITS);
    let high = b.binary(G::UDiv, scaled, bottom);
    let taken = b.binary(G::Mul, high, bottom);
    let rest = b.binary(G::Sub, scaled, taken);
    let scaled = b.binary_imm(G::Shl, rest, DIGIT_BITS);
    let low = b.binary(G::UDiv, scaled, bottom);
    let high = b.binary_imm(G::Shl, high, DIGIT_BITS);
    b.binary(G::Or, high, low)
}

/// The binary logarithm of a magnitude. With `p` the nearest power of two, `ln(x / p)` is `2 atanh((x - p) / (x + p))`.
fn logarithm(b: &mut Builder, format: Format, x: Parts) -> VReg {
    const SERIES_POINT: i32 = 62;
    let one = 1i64 << (format.precision() - 1);
    let significand = b.cast(G::ZExt, LONG, x.significand);
    let is_high = b.icmp_imm(Ugt, significand, (one as f64 * SQRT_2) as i64);
    let carry = b.cast(G::ZExt, LONG, is_high);
    let pivot = b.int(LONG, one);
    let pivot = b.binary(G::Shl, pivot, carry);
    let difference = b.binary(G::Sub, significand, pivot);
    let distance = negate_if(b, is_high, difference);
    let sum = b.binary(G::Add, significand, pivot);
    let argument = ratio(b, distance, sum);

    let square = b.binary(G::UMulH, argument, argument);
    let coefficients = (0..LOGARITHM_TERMS).rev().map(|term| 2.0 / LN_2 / f64::from(2 * term + 1));
    let series = polynomial(b, square, coefficients, SERIES_POINT);
    let rest = b.binary(G::UMulH, argument, series);
    let rest = b.binary_imm(G::LShr, rest, i64::from(SERIES_POINT) - LOGARITHM_POINT);
    let rest = negate_if(b, is_high, rest);

    let whole = b.cast(G::SExt, LONG, x.exponent);
    let whole = b.binary_imm(G::Add, whole, format.precision() - 1);
    let whole = b.binary(G::Add, whole, carry);
    let whole = b.binary_imm(G::Shl, whole, LOGARITHM_POINT);
    b.binary(G::Add, whole, rest)
}

/// A logarithm that is not zero times a float, clamped to [`LOGARITHM_LIMIT`].
fn multiply(b: &mut Builder, format: Format, logarithm: VReg, y: Parts) -> VReg {
    let size = b.unary(G::Abs, logarithm);
    let significand = b.cast(G::ZExt, LONG, y.significand);
    let fraction = b.binary_imm(G::Shl, significand, LONG_BITS - format.precision());
    let product = b.binary(G::UMulH, size, fraction);

    let exponent = b.cast(G::SExt, LONG, y.exponent);
    let exponent = b.binary_imm(G::Add, exponent, format.precision());
    let is_up = b.icmp_imm(Sgt, exponent, 0);
    let distance = b.unary(G::Abs, exponent);
    let distance = b.binary_imm(G::UMin, distance, LONG_BITS - 1);
    let raised = b.binary(G::Shl, product, distance);
    let lowered = b.binary(G::LShr, product, distance);
    let scaled = b.select(is_up, raised, lowered);

    let limit = b.int(LONG, LOGARITHM_LIMIT << LOGARITHM_POINT);
    let room = b.unary(G::Ctlz, product);
    let overflows = b.icmp(Sge, exponent, room);
    let scaled = b.binary(G::UMin, scaled, limit);
    let scaled = b.select(overflows, limit, scaled);
    let is_below_one = b.icmp_imm(Slt, logarithm, 0);
    let is_negative = b.binary(G::Xor, is_below_one, y.is_negative);
    negate_if(b, is_negative, scaled)
}

/// The magnitude of two to the power of a logarithm.
fn exponential(b: &mut Builder, format: Format, logarithm: VReg) -> VReg {
    const SERIES_POINT: i32 = 63;
    let fraction = b.binary_imm(G::Shl, logarithm, LONG_BITS - LOGARITHM_POINT);
    let coefficient = |term: i32| (1..=term).map(|factor| LN_2 / f64::from(factor)).product::<f64>();
    let series = polynomial(b, fraction, (0..EXPONENTIAL_TERMS).rev().map(coefficient), SERIES_POINT);
    let whole = b.binary_imm(G::AShr, logarithm, LOGARITHM_POINT);
    let whole = b.cast(G::Trunc, format.word(), whole);
    let exponent = b.binary_imm(G::Sub, whole, SERIES_POINT.into());
    format.round(b, series, exponent)
}

/// `base` to the power of `exponent`, both scalars.
pub(super) fn power(b: &mut Builder, format: Format, base: VReg, exponent: VReg) -> VReg {
    let x = format.unpack(b, base);
    let y = format.unpack(b, exponent);
    let logarithm = logarithm(b, format, x);
    let product = multiply(b, format, logarithm, y);
    let magnitude = exponential(b, format, product);

    // With a zero or an infinity on either side, only the direction counts.
    let is_large = b.icmp_imm(Ugt, x.magnitude, format.one());
    let grows = b.binary(G::Xor, is_large, y.is_negative);
    let zero = b.int(format.word(), 0);
    let limit = format.infinite_if(b, grows, zero);
    let is_limit = any(b, &[x.is_zero, x.is_infinite, y.is_infinite]);
    let magnitude = b.select(is_limit, limit, magnitude);
    let has_size_one = b.icmp_imm(Eq, x.magnitude, format.one());
    let magnitude = b.select(has_size_one, x.magnitude, magnitude);

    // The parts of an infinity are those of an even number, which is how C treats it.
    let zeros = b.unary(G::Cttz, y.significand);
    let lowest_power = b.binary(G::Add, y.exponent, zeros);
    let is_whole = b.icmp_imm(Sge, lowest_power, 0);
    let is_odd = b.icmp_imm(Eq, lowest_power, 0);
    let is_negative = b.binary(G::And, x.is_negative, is_odd);
    let is_positive = b.binary_imm(G::Xor, x.is_negative, 1);
    let is_real = any(b, &[is_positive, is_whole, x.is_zero, x.is_infinite]);
    let is_complex = b.binary_imm(G::Xor, is_real, 1);
    let is_nan = any(b, &[x.is_nan, y.is_nan, is_complex]);
    let result = format.pack(b, is_negative, magnitude, is_nan);

    let is_base_one = b.binary(G::And, has_size_one, is_positive);
    let is_one = b.binary(G::Or, is_base_one, y.is_zero);
    let one = float_constant(b, format.float, 1.0);
    b.select(is_one, one, result)
}
