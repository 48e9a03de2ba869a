//! Conversions between floats and integers of more than 64 bits.

use comber_mir::FloatPredicate::{Oge, Olt};
use comber_mir::IntPredicate::{Slt, Ult};
use comber_mir::{Builder, G, Type, VReg};

use super::integers::signed_limit;
use crate::legalize::float_constant;

/// The widest integer that a target converts by itself.
const LONG_BITS: u32 = 64;
/// The stored bits of the significand of an `f64`.
const FRACTION_BITS: i64 = 52;
/// What the exponent field of an `f64` holds when the last bit of its fraction is worth one.
const INTEGER_BIAS: i64 = 1023 + FRACTION_BITS;

/// A `UiToFp` or `SiToFp`. It converts the leading 64 bits, with a sticky bit for the rest, and scales that back.
pub(in crate::legalize) fn int_to_float(b: &mut Builder, opcode: G, value: VReg, to: Type) -> VReg {
    let is_signed = opcode == G::SiToFp;
    let ty = b.ty(value);
    let word = to.with_element(Type::I32);
    let long = to.with_element(Type::I64);

    let magnitude = if is_signed { b.unary(G::Abs, value) } else { value };
    let leading_zeros = b.unary(G::Ctlz, magnitude);
    let leading_zeros = b.cast(G::Trunc, word, leading_zeros);
    let trailing_zeros = b.unary(G::Cttz, magnitude);
    let trailing_zeros = b.cast(G::Trunc, word, trailing_zeros);
    let spare = b.int(word, (ty.element_bits() - LONG_BITS).into());
    let dropped = b.binary(G::USubSat, spare, leading_zeros);

    let amount = b.cast(G::ZExt, ty, dropped);
    let is_inexact = b.icmp(Ult, trailing_zeros, dropped);
    let kept = b.binary(G::LShr, magnitude, amount);
    let kept = b.cast(G::Trunc, long, kept);
    let sticky = b.cast(G::ZExt, long, is_inexact);
    let kept = b.binary(G::Or, kept, sticky);
    let rounded = b.cast(G::UiToFp, to, kept);
    let result = b.binary(G::FLdexp, rounded, dropped);
    if !is_signed {
        return result;
    }
    let is_negative = b.icmp_imm(Slt, value, 0);
    let negated = b.unary(G::FNeg, result);
    b.select(is_negative, negated, result)
}

/// An `FpToUi` or `FpToSi`, which saturates whether or not `opcode` asks for that.
///
/// What does not fit 64 bits is a whole number already, so its fraction is shifted into place.
pub(in crate::legalize) fn float_to_int(b: &mut Builder, opcode: G, value: VReg, to: Type) -> VReg {
    let is_signed = matches!(opcode, G::FpToSi | G::FpToSiSat);
    let double = to.with_element(Type::F64);
    let long = to.with_element(Type::I64);
    let value = if b.ty(value) == double { value } else { b.cast(G::FpExt, double, value) };
    let magnitude = if is_signed { b.unary(G::FAbs, value) } else { value };

    let short = b.cast(G::FpToUiSat, long, magnitude);
    let bits = b.bitcast(long, magnitude);
    let fraction = b.binary_imm(G::And, bits, (1 << FRACTION_BITS) - 1);
    let field = b.binary_imm(G::LShr, bits, FRACTION_BITS);
    let significand = b.binary_imm(G::Or, fraction, 1 << FRACTION_BITS);
    let exponent = b.binary_imm(G::Sub, field, INTEGER_BIAS);
    let [short, significand, exponent] = [short, significand, exponent].map(|part| b.cast(G::ZExt, to, part));

    let value_bits = if is_signed { to.element_bits() - 1 } else { to.element_bits() };
    let is_long = needs_more_bits(b, magnitude, LONG_BITS);
    let overflows = needs_more_bits(b, magnitude, value_bits);
    let shifted = b.binary(G::Shl, significand, exponent);
    let mut result = b.select(is_long, shifted, short);
    let mut limit = b.int(to, -1);
    if is_signed {
        let float_zero = float_constant(b, double, 0.0);
        let zero = b.int(to, 0);
        let is_negative = b.fcmp(Olt, value, float_zero);
        let negated = b.binary(G::Sub, zero, result);
        result = b.select(is_negative, negated, result);
        limit = signed_limit(b, to, is_negative);
    }
    b.select(overflows, limit, result)
}

/// Whether a float is too large for an unsigned integer of this many bits.
fn needs_more_bits(b: &mut Builder, magnitude: VReg, bits: u32) -> VReg {
    let bound = float_constant(b, b.ty(magnitude), 2f64.powi(bits as i32));
    b.fcmp(Oge, magnitude, bound)
}
