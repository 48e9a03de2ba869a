//! The operations on integers of any width that are made of simpler ones of the same width: overflow flags,
//! saturation, funnel shifts, and conversions to and from floats.

use comber_mir::FloatPredicate::{Oge, Olt};
use comber_mir::IntPredicate::{Ne, Sgt, Slt, Ugt, Ult};
use comber_mir::{Builder, G, IntPredicate, Type, VReg};

use super::float_constant;

/// The fraction of an `f64`, and what its exponent field holds when the last bit of that fraction is worth one.
const FRACTION_BITS: i64 = 52;
const INTEGER_BIAS: i64 = 1023 + FRACTION_BITS;

/// The comparison under which a minimum or maximum is its left operand.
pub fn min_max_predicate(opcode: G) -> IntPredicate {
    match opcode {
        G::UMin => Ult,
        G::UMax => Ugt,
        G::SMin => Slt,
        _ => Sgt,
    }
}

/// The operation whose overflow `opcode` tells of.
pub(super) fn wrapping(opcode: G) -> G {
    match opcode {
        G::UAddO | G::SAddO => G::Add,
        G::USubO | G::SSubO => G::Sub,
        _ => G::Mul,
    }
}

/// The wrapped result and the overflow flag.
pub fn with_overflow(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> [VReg; 2] {
    let plain = wrapping(opcode);
    let (ty, result) = (b.ty(left), b.binary(plain, left, right));
    let overflows = match opcode {
        G::UAddO => b.icmp(Ult, result, left),
        G::USubO => b.icmp(Ult, left, right),
        G::UMulO => product_overflows(b, left, right, result),
        G::SMulO => {
            let [first, second] = [left, right].map(|factor| b.unary(G::Abs, factor));
            let [magnitude, wraps] = with_overflow(b, G::UMulO, first, second);
            let sign = b.binary(G::Xor, left, right);
            let is_negative = b.icmp_imm(Slt, sign, 0);
            let limit = signed_limit(b, ty, is_negative);
            let exceeds = b.icmp(Ugt, magnitude, limit);
            b.binary(G::Or, wraps, exceeds)
        }
        _ => {
            let fell = b.icmp(Slt, result, left);
            let should_fall = b.icmp_imm(if plain == G::Add { Slt } else { Sgt }, right, 0);
            b.binary(G::Xor, fell, should_fall)
        }
    };
    [result, overflows]
}

/// Unless the factors' lengths settle it, half the product fits, and only doubling or the last addition can overflow.
fn product_overflows(b: &mut Builder, left: VReg, right: VReg, product: VReg) -> VReg {
    let bits = i64::from(b.ty(left).element_bits());
    let [first, second] = [left, right].map(|factor| b.unary(G::Ctlz, factor));
    let zeros = b.binary(G::Add, first, second);
    let too_long = b.icmp_imm(Ult, zeros, bits - 1);
    let half = b.binary_imm(G::LShr, left, 1);
    let half = b.binary(G::Mul, half, right);
    let (doubling_carries, doubled) = (b.icmp_imm(Slt, half, 0), b.binary_imm(G::Shl, half, 1));
    let adding_carries = b.icmp(Ult, product, doubled);
    let carries = b.binary(G::Or, doubling_carries, adding_carries);
    b.binary(G::Or, too_long, carries)
}

fn signed_limit(b: &mut Builder, ty: Type, is_negative: VReg) -> VReg {
    let most = ty.element_mask() >> 1;
    let [least, most] = [most + 1, most].map(|limit| b.bits(ty, limit));
    b.select(is_negative, least, most)
}

/// An addition, subtraction or left shift that saturates.
pub fn saturating(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let (ty, signed) = (b.ty(left), matches!(opcode, G::SAddSat | G::SSubSat | G::SShlSat));
    let [result, overflows] = match opcode {
        G::UAddSat => with_overflow(b, G::UAddO, left, right),
        G::SAddSat => with_overflow(b, G::SAddO, left, right),
        G::USubSat => with_overflow(b, G::USubO, left, right),
        G::SSubSat => with_overflow(b, G::SSubO, left, right),
        _ => {
            let shifted = b.binary(G::Shl, left, right);
            let back = b.binary(if signed { G::AShr } else { G::LShr }, shifted, right);
            [shifted, b.icmp(Ne, back, left)]
        }
    };
    let limit = if signed {
        let is_negative = b.icmp_imm(Slt, left, 0);
        signed_limit(b, ty, is_negative)
    } else {
        b.int(ty, if opcode == G::USubSat { 0 } else { -1 })
    };
    b.select(overflows, limit, result)
}

/// `amount` is below the width. The far side shifts by one and then by the rest, so that no shift is by all of it.
pub fn funnel_shift(b: &mut Builder, opcode: G, [high, low]: [VReg; 2], amount: VReg) -> VReg {
    let ((near, toward), (far, away)) =
        if opcode == G::FShl { ((high, G::Shl), (low, G::LShr)) } else { ((low, G::LShr), (high, G::Shl)) };
    let ty = b.ty(amount);
    let last = b.int(ty, (ty.element_bits() - 1).into());
    let (near, far, rest) =
        (b.binary(toward, near, amount), b.binary_imm(away, far, 1), b.binary(G::Sub, last, amount));
    let far = b.binary(away, far, rest);
    b.binary(G::Or, near, far)
}

/// Converts the leading 64 bits, with a sticky bit for the rest, and scales that back.
pub(super) fn int_to_float(b: &mut Builder, signed: bool, value: VReg, to: Type) -> VReg {
    let (ty, word) = (b.ty(value), to.with_element(Type::I32));
    let magnitude = if signed { b.unary(G::Abs, value) } else { value };
    let [leading, trailing] = [G::Ctlz, G::Cttz].map(|opcode| {
        let count = b.unary(opcode, magnitude);
        b.cast(G::Trunc, word, count)
    });
    let spare = b.int(word, (ty.element_bits() - 64).into());
    let dropped = b.binary(G::USubSat, spare, leading);
    let (amount, is_inexact) = (b.cast(G::ZExt, ty, dropped), b.icmp(Ult, trailing, dropped));
    let (kept, long) = (b.binary(G::LShr, magnitude, amount), to.with_element(Type::I64));
    let (kept, sticky) = (b.cast(G::Trunc, long, kept), b.cast(G::ZExt, long, is_inexact));
    let kept = b.binary(G::Or, kept, sticky);
    let rounded = b.cast(G::UiToFp, to, kept);
    let result = b.binary(G::FLdexp, rounded, dropped);
    if !signed {
        return result;
    }
    let (is_negative, negated) = (b.icmp_imm(Slt, value, 0), b.unary(G::FNeg, result));
    b.select(is_negative, negated, result)
}

/// Saturates. What does not fit 64 bits is a whole number already, so its fraction is shifted into place.
pub(super) fn float_to_int(b: &mut Builder, signed: bool, value: VReg, to: Type) -> VReg {
    let (double, long) = (to.with_element(Type::F64), to.with_element(Type::I64));
    let value = if b.ty(value) == double { value } else { b.cast(G::FpExt, double, value) };
    let magnitude = if signed { b.unary(G::FAbs, value) } else { value };
    let (short, bits) = (b.cast(G::FpToUiSat, long, magnitude), b.bitcast(long, magnitude));
    let (fraction, exponent) =
        (b.binary_imm(G::And, bits, (1 << FRACTION_BITS) - 1), b.binary_imm(G::LShr, bits, FRACTION_BITS));
    let parts =
        [short, b.binary_imm(G::Or, fraction, 1 << FRACTION_BITS), b.binary_imm(G::Sub, exponent, INTEGER_BIAS)];
    let [short, fraction, exponent] = parts.map(|part| b.cast(G::ZExt, to, part));
    let [is_long, overflows] = [64, to.element_bits() - u32::from(signed)].map(|bits| {
        let bound = float_constant(b, double, 2f64.powi(bits as i32));
        b.fcmp(Oge, magnitude, bound)
    });
    let shifted = b.binary(G::Shl, fraction, exponent);
    let (mut result, mut limit) = (b.select(is_long, shifted, short), b.int(to, -1));
    if signed {
        let (zero, no_bits) = (float_constant(b, double, 0.0), b.int(to, 0));
        let (is_negative, negated) = (b.fcmp(Olt, value, zero), b.binary(G::Sub, no_bits, result));
        (result, limit) = (b.select(is_negative, negated, result), signed_limit(b, to, is_negative));
    }
    b.select(overflows, limit, result)
}
