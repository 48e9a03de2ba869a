//! Float operations, computed in the host's `f64` and rounded to the format.
//!
//! An `f64` has more than twice the precision of the narrower formats, so rounding twice is harmless for the basic
//! operations. Where it is not, the first rounding is to odd.
//!
//! A compiler need not quiet a signalling NaN. So one here stands for a NaN that *may* signal, and is passed on.

use std::cmp::Ordering;

use crate::operation::{Cast, FloatOp, FloatTest};
use crate::types::Scalar;

pub(crate) fn fraction_bits(ty: Scalar) -> u32 {
    match ty {
        Scalar::Half => 10,
        Scalar::BFloat => 7,
        Scalar::Float => 23,
        _ => 52,
    }
}

pub(crate) fn infinity(ty: Scalar) -> u128 {
    ty.sign_bit() - (1 << fraction_bits(ty))
}

fn bias(ty: Scalar) -> i32 {
    (infinity(ty) >> (fraction_bits(ty) + 1)) as i32
}

fn quiet_bit(ty: Scalar) -> u128 {
    1 << (fraction_bits(ty) - 1)
}

pub(crate) fn is_nan(ty: Scalar, bits: u128) -> bool {
    bits & !ty.sign_bit() > infinity(ty)
}

pub(crate) fn is_signalling(ty: Scalar, bits: u128) -> bool {
    is_nan(ty, bits) && bits & quiet_bit(ty) == 0
}

/// For an exponent of a normal `f64`.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(crate) fn decode(ty: Scalar, bits: u128) -> f64 {
    match ty {
        Scalar::Double => f64::from_bits(bits as u64),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        Scalar::BFloat => f32::from_bits((bits as u32) << 16).into(),
        _ => {
            let (exponent, fraction) = ((bits >> 10) as i32 & 31, f64::from(bits as u32 & 1023));
            let magnitude = match exponent {
                0 => fraction * power_of_two(-24),
                31 if fraction == 0.0 => f64::INFINITY,
                31 => f64::NAN,
                _ => (fraction + 1024.0) * power_of_two(exponent - 25),
            };
            if bits & ty.sign_bit() == 0 { magnitude } else { -magnitude }
        }
    }
}

/// The nearest number of the format, with ties to even.
pub(crate) fn encode(ty: Scalar, value: f64) -> u128 {
    match ty {
        _ if value.is_nan() => infinity(ty) | quiet_bit(ty),
        Scalar::Double => value.to_bits().into(),
        Scalar::Float => (value as f32).to_bits().into(),
        _ => {
            let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - bias(ty), bias(ty) + 1);
            let units = (value.abs() * power_of_two(fraction_bits(ty) as i32 - exponent)).round_ties_even() as u32;
            let magnitude = (((exponent + bias(ty) - 1) as u128) << fraction_bits(ty)) + u128::from(units);
            magnitude.min(infinity(ty)) | if value.is_sign_negative() { ty.sign_bit() } else { 0 }
        }
    }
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
        FloatOp::Abs => return operands[0] & !ty.sign_bit(),
        FloatOp::CopySign => return operands[0] & !ty.sign_bit() | operands[1] & ty.sign_bit(),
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

fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let (larger, smaller) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    let error = smaller - (sum - larger);
    match sum.to_bits() & 1 {
        0 if error > 0.0 && sum.is_finite() => sum.next_up(),
        0 if error < 0.0 && sum.is_finite() => sum.next_down(),
        _ => sum,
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
    let dropped = (128 - value.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let odd = (value >> dropped | u128::from(value.trailing_zeros() < dropped)) << dropped;
    encode(ty, if ty == Scalar::Double { value } else { odd } as f64)
}

pub(crate) fn test(test: FloatTest, ty: Scalar, a: u128, b: u128) -> bool {
    let outcome = match decode(ty, a).partial_cmp(&decode(ty, b)) {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    test as u32 & outcome != 0
}

/// The number of the bit that stands for a value in the mask of `llvm.is.fpclass`.
pub(crate) fn class(ty: Scalar, bits: u128) -> u32 {
    let distance_from_zero = match bits & !ty.sign_bit() {
        _ if is_nan(ty, bits) => return 1,
        0 => 0,
        magnitude if magnitude >> fraction_bits(ty) == 0 => 1,
        magnitude if magnitude < infinity(ty) => 2,
        _ => 3,
    };
    if bits & ty.sign_bit() == 0 { 6 + distance_from_zero } else { 5 - distance_from_zero }
}

/// A fraction in [0.5, 1) and an exponent, for a finite number other than zero.
fn split(value: f64) -> (f64, i32) {
    let boost = if value.is_subnormal() { 64 } else { 0 };
    let bits = (value * power_of_two(boost)).to_bits();
    (f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52), (bits >> 52 & 0x7ff) as i32 - 1022 - boost)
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
    // The first of the two steps is exact.
    let (fraction, exponent) = split(value);
    let exponent = exponent.saturating_add(by).clamp(-2000, 2000);
    encode(ty, fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2))
}
