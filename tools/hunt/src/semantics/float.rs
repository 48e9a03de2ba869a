//! Float operations, computed in the host's `f64` and rounded to the format.
//!
//! An `f64` has more than twice the precision of the narrower formats, so rounding twice is harmless for the basic
//! operations. Where it is not, the first rounding is to odd.
//!
//! A compiler need not quiet a signalling NaN. So one here stands for a NaN that *may* signal, and is passed on.

use std::cmp::Ordering;

use crate::operation::{Cast, FloatOp, FloatTest};
use crate::types::Scalar;

/// The bits of an `f64` below its exponent.
const F64_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// What the exponent field of an `f64` holds for 1.0.
const F64_BIAS: i32 = f64::MAX_EXP - 1;

pub(crate) fn fraction_bits(ty: Scalar) -> u32 {
    match ty {
        Scalar::Half => 10,
        Scalar::BFloat => 7,
        Scalar::Float => 23,
        Scalar::Double => F64_FRACTION_BITS,
        Scalar::Int(_) => unreachable!("an integer has no fraction"),
    }
}

pub(crate) fn infinity(ty: Scalar) -> u128 {
    ty.sign_bit() - least_normal(ty)
}

fn bias(ty: Scalar) -> i32 {
    (infinity(ty) >> (fraction_bits(ty) + 1)) as i32
}

fn quiet_bit(ty: Scalar) -> u128 {
    1 << (fraction_bits(ty) - 1)
}

/// The bits without the sign.
pub(crate) fn magnitude(ty: Scalar, bits: u128) -> u128 {
    bits & !ty.sign_bit()
}

fn is_negative(ty: Scalar, bits: u128) -> bool {
    bits & ty.sign_bit() != 0
}

pub(crate) fn least_normal(ty: Scalar) -> u128 {
    1 << fraction_bits(ty)
}

pub(crate) fn is_nan(ty: Scalar, bits: u128) -> bool {
    magnitude(ty, bits) > infinity(ty)
}

pub(crate) fn is_signalling(ty: Scalar, bits: u128) -> bool {
    is_nan(ty, bits) && bits & quiet_bit(ty) == 0
}

/// The exponent must be that of a normal `f64`.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64_BIAS) as u64) << F64_FRACTION_BITS)
}

/// The exponent field of an `f64`, without its bias.
fn exponent_of(value: f64) -> i32 {
    (value.abs().to_bits() >> F64_FRACTION_BITS) as i32 - F64_BIAS
}

pub(crate) fn decode(ty: Scalar, bits: u128) -> f64 {
    match ty {
        Scalar::Double => f64::from_bits(bits as u64),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        Scalar::BFloat => f32::from_bits((bits as u32) << ty.bits()).into(),
        Scalar::Half if is_negative(ty, bits) => -decode_half(magnitude(ty, bits)),
        Scalar::Half => decode_half(bits),
        Scalar::Int(_) => unreachable!("an integer is no float"),
    }
}

/// The value of a `half` whose sign is clear.
fn decode_half(bits: u128) -> f64 {
    let ty = Scalar::Half;
    if bits >= infinity(ty) {
        return if is_nan(ty, bits) { f64::NAN } else { f64::INFINITY };
    }
    let field = (bits >> fraction_bits(ty)) as i32;
    let fraction = bits % least_normal(ty);
    let units = if field == 0 { fraction } else { least_normal(ty) + fraction };
    let unit = power_of_two(field.max(1) - bias(ty) - fraction_bits(ty) as i32);
    f64::from(units as u32) * unit
}

/// The nearest number of the format, with ties to even.
pub(crate) fn encode(ty: Scalar, value: f64) -> u128 {
    if value.is_nan() {
        return infinity(ty) | quiet_bit(ty);
    }
    match ty {
        Scalar::Double => value.to_bits().into(),
        Scalar::Float => (value as f32).to_bits().into(),
        _ if value.is_sign_negative() => encode_narrow(ty, -value) | ty.sign_bit(),
        _ => encode_narrow(ty, value),
    }
}

/// Encodes a value whose sign is clear in a format that the host lacks.
fn encode_narrow(ty: Scalar, value: f64) -> u128 {
    let exponent = exponent_of(value).clamp(1 - bias(ty), bias(ty) + 1);
    let units = (value * power_of_two(fraction_bits(ty) as i32 - exponent)).round_ties_even() as u32;
    // The units include the leading one, which raises the field to its right value.
    let field = (exponent + bias(ty) - 1) as u128;
    let bits = (field << fraction_bits(ty)) + u128::from(units);
    bits.min(infinity(ty))
}

/// Encodes the result of an operation on `operands`.
fn result(from: Scalar, operands: &[u128], to: Scalar, value: f64) -> u128 {
    let may_signal = value.is_nan() && operands.iter().any(|&bits| is_signalling(from, bits));
    if may_signal { infinity(to) | 1 } else { encode(to, value) }
}

pub(crate) fn apply(op: FloatOp, ty: Scalar, operands: [u128; 3]) -> u128 {
    let [a, b, c] = operands.map(|bits| decode(ty, bits));
    let value = match op {
        FloatOp::Neg => return operands[0] ^ ty.sign_bit(),
        FloatOp::Abs => return magnitude(ty, operands[0]),
        FloatOp::CopySign => return magnitude(ty, operands[0]) | (operands[1] & ty.sign_bit()),
        FloatOp::Add => a + b,
        FloatOp::Sub => a - b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        FloatOp::Rem => a % b,
        FloatOp::Fma if ty == Scalar::Double => a.mul_add(b, c),
        FloatOp::Fma => sum_to_odd(a * b, c),
        FloatOp::Sqrt => a.sqrt(),
        FloatOp::Minimum | FloatOp::Maximum if a.is_nan() || b.is_nan() => f64::NAN,
        FloatOp::MinNum | FloatOp::MinimumNum | FloatOp::Minimum => extreme(a, b, Ordering::Less),
        FloatOp::MaxNum | FloatOp::MaximumNum | FloatOp::Maximum => extreme(a, b, Ordering::Greater),
        FloatOp::Canonicalize => return encode(ty, a),
        FloatOp::Floor => a.floor(),
        FloatOp::Ceil => a.ceil(),
        FloatOp::Trunc => a.trunc(),
        FloatOp::Rint => a.round_ties_even(),
        FloatOp::Round => a.round(),
    };
    result(ty, &operands, ty, value)
}

/// Prefers a number to a NaN, and puts -0 below +0.
fn extreme(a: f64, b: f64, wanted: Ordering) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == wanted) { a } else { b }
}

/// The sum if it is exact, and otherwise the neighbour of the exact sum whose last bit is set.
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let is_odd = sum.to_bits() & 1 == 1;
    if is_odd || !sum.is_finite() {
        return sum;
    }
    let error = if a.abs() >= b.abs() { b - (sum - a) } else { a - (sum - b) };
    match error.partial_cmp(&0.0) {
        Some(Ordering::Greater) => sum.next_up(),
        Some(Ordering::Less) => sum.next_down(),
        Some(Ordering::Equal) | None => sum,
    }
}

pub(crate) fn convert(cast: Cast, from: Scalar, to: Scalar, bits: u128) -> u128 {
    match cast {
        Cast::UiToFp => from_integer(to, bits),
        Cast::SiToFp if from.signed(bits) < 0 => from_integer(to, from.signed(bits).unsigned_abs()) | to.sign_bit(),
        Cast::SiToFp => from_integer(to, bits),
        Cast::FpToUi | Cast::FpToUiSat => (decode(from, bits) as u128).min(to.mask()),
        Cast::FpToSi | Cast::FpToSiSat => {
            let least = to.signed(to.sign_bit());
            (decode(from, bits) as i128).clamp(least, !least) as u128
        }
        _ => result(from, &[bits], to, decode(from, bits)),
    }
}

fn from_integer(ty: Scalar, value: u128) -> u128 {
    if ty == Scalar::Double {
        return encode(ty, value as f64);
    }
    let dropped = (u128::BITS - value.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let mut kept = value >> dropped;
    if value.trailing_zeros() < dropped {
        kept |= 1;
    }
    encode(ty, (kept << dropped) as f64)
}

pub(crate) fn test(test: FloatTest, ty: Scalar, a: u128, b: u128) -> bool {
    use FloatTest::*;
    match decode(ty, a).partial_cmp(&decode(ty, b)) {
        Some(Ordering::Equal) => matches!(test, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
        Some(Ordering::Greater) => matches!(test, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
        Some(Ordering::Less) => matches!(test, Olt | Ole | One | Ord | Ult | Ule | Une | True),
        None => matches!(test, Uno | Ueq | Ugt | Uge | Ult | Ule | Une | True),
    }
}

/// The bits of the mask of `llvm.is.fpclass` that stand for the two kinds of NaN.
pub(crate) const NAN_CLASSES: u32 = 0b11;
/// The bits of that mask that stand for numbers, from negative infinity up to positive infinity.
pub(crate) const NUMBER_CLASSES: u32 = 0b11_1111_1100;
const NEGATIVE_ZERO_CLASS: u32 = 1 << 5;
const POSITIVE_ZERO_CLASS: u32 = 1 << 6;

/// The bits that stand for a value in the mask of `llvm.is.fpclass`.
pub(crate) fn class(ty: Scalar, bits: u128) -> u32 {
    if is_nan(ty, bits) {
        return NAN_CLASSES;
    }
    // Denormal, normal and infinite numbers are each one class further from zero.
    let class_starts = [1, least_normal(ty), infinity(ty)];
    let distance = class_starts.iter().filter(|&&start| magnitude(ty, bits) >= start).count();
    if is_negative(ty, bits) { NEGATIVE_ZERO_CLASS >> distance } else { POSITIVE_ZERO_CLASS << distance }
}

/// A fraction in [0.5, 1) and an exponent, for a finite number other than zero.
fn split(value: f64) -> (f64, i32) {
    let boost = if value.is_subnormal() { F64_FRACTION_BITS as i32 } else { 0 };
    let normal = value * power_of_two(boost);
    let exponent_field = f64::INFINITY.to_bits();
    let fraction = f64::from_bits((normal.to_bits() & !exponent_field) | 0.5f64.to_bits());
    (fraction, exponent_of(normal) + 1 - boost)
}

pub(crate) fn frexp(ty: Scalar, bits: u128) -> (u128, i32) {
    let value = decode(ty, bits);
    if value == 0.0 || !value.is_finite() {
        return (bits, 0);
    }
    let (fraction, exponent) = split(value);
    (encode(ty, fraction), exponent)
}

pub(crate) fn ldexp(ty: Scalar, bits: u128, by: i32) -> u128 {
    let value = decode(ty, bits);
    if value == 0.0 || !value.is_finite() {
        return bits;
    }
    /// Every format overflows or underflows within this exponent, and half of it suits a normal `f64`.
    const FARTHEST: i32 = 2000;
    let (fraction, exponent) = split(value);
    let exponent = exponent.saturating_add(by).clamp(-FARTHEST, FARTHEST);
    // The first of the two steps is exact.
    encode(ty, fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2))
}
