//! The operations that IEEE 754 defines to the last bit, on scalars.

use comber_mir::IntPredicate::{Ne, Slt, Uge, Ult};
use comber_mir::{Builder, G, Type, VReg};

use super::format::{Format, Parts, ROUNDING_BITS, any, shift_right_sticky, with_sticky_bit};
use crate::info::types::WORD_BITS;
use crate::lower::control::repeat;

/// Scaling by this power of two takes any double that is not zero out of range.
const HUGE_EXPONENT: i64 = 4096;

/// The quotient, by long division in digits as wide as a word has room for.
pub(super) fn divide(b: &mut Builder, format: Format, dividend: VReg, divisor: VReg) -> VReg {
    let top = format.unpack(b, dividend);
    let bottom = format.unpack(b, divisor);

    // The ratio of the significands is over a half, so this many bits after the point leave two for rounding.
    let fraction_bits = format.precision() + ROUNDING_BITS;
    let mut quotient = b.int(format.word(), 0);
    let mut rest = top.significand;
    let mut missing = fraction_bits;
    while missing > 0 {
        let digit_bits = missing.min(format.spare_bits());
        let scaled = b.binary_imm(G::Shl, rest, digit_bits);
        let digit = b.binary(G::UDiv, scaled, bottom.significand);
        let taken = b.binary(G::Mul, digit, bottom.significand);
        rest = b.binary(G::Sub, scaled, taken);
        quotient = b.binary_imm(G::Shl, quotient, digit_bits);
        quotient = b.binary(G::Or, quotient, digit);
        missing -= digit_bits;
    }
    let is_inexact = b.icmp_imm(Ne, rest, 0);
    let quotient = with_sticky_bit(b, quotient, is_inexact);
    let exponent = b.binary(G::Sub, top.exponent, bottom.exponent);
    let exponent = b.binary_imm(G::Sub, exponent, fraction_bits);
    let magnitude = format.round(b, quotient, exponent);

    let is_zero = b.binary(G::Or, top.is_zero, bottom.is_infinite);
    let is_infinite = b.binary(G::Or, top.is_infinite, bottom.is_zero);
    let is_invalid = b.binary(G::And, is_zero, is_infinite);
    let magnitude = format.zero_if(b, is_zero, magnitude);
    let magnitude = format.infinite_if(b, is_infinite, magnitude);
    let is_negative = b.binary(G::Xor, top.is_negative, bottom.is_negative);
    let is_nan = any(b, &[top.is_nan, bottom.is_nan, is_invalid]);
    format.pack(b, is_negative, magnitude, is_nan)
}

/// What C's `fmod` gives. The significand is reduced as it is shifted up to the divisor's exponent.
pub(super) fn remainder(b: &mut Builder, format: Format, dividend: VReg, divisor: VReg) -> VReg {
    let top = format.unpack(b, dividend);
    let bottom = format.unpack(b, divisor);
    let distance = b.binary(G::Sub, top.exponent, bottom.exponent);
    let distance = b.binary_imm(G::SMax, distance, 0);
    let [rest, _] = repeat(b, [top.significand, distance], |b, [rest, distance]| {
        let step = b.binary_imm(G::UMin, distance, format.spare_bits());
        let scaled = b.binary(G::Shl, rest, step);
        let rest = b.binary(G::URem, scaled, bottom.significand);
        let distance = b.binary(G::Sub, distance, step);
        (b.icmp_imm(Ne, distance, 0), [rest, distance])
    });
    let reduced = format.round(b, rest, bottom.exponent);

    let is_smaller = b.icmp(Ult, top.magnitude, bottom.magnitude);
    let magnitude = b.select(is_smaller, top.magnitude, reduced);
    let is_nan = any(b, &[top.is_nan, top.is_infinite, bottom.is_nan, bottom.is_zero]);
    format.pack(b, top.is_negative, magnitude, is_nan)
}

/// The square root, a bit at a time.
pub(super) fn square_root(b: &mut Builder, format: Format, value: VReg) -> VReg {
    let parts = format.unpack(b, value);
    let word = format.word();
    let width = i64::from(word.bits());

    // The radicand goes to the top of a word, or one bit lower, so that its exponent is even.
    let highest = b.binary_imm(G::Shl, parts.significand, format.spare_bits());
    let exponent = b.binary_imm(G::Sub, parts.exponent, format.spare_bits());
    let parity = b.binary_imm(G::And, exponent, 1);
    let radicand = b.binary(G::LShr, highest, parity);
    let exponent = b.binary(G::Add, exponent, parity);

    let root_bits = format.precision() + ROUNDING_BITS;
    let zero = b.int(word, 0);
    let [_, root, rest] = repeat(b, [radicand, zero, zero], |b, [radicand, root, rest]| {
        let pair = b.binary_imm(G::LShr, radicand, width - 2);
        let radicand = b.binary_imm(G::Shl, radicand, 2);
        let rest = b.binary_imm(G::Shl, rest, 2);
        let rest = b.binary(G::Or, rest, pair);
        let trial = b.binary_imm(G::Shl, root, 2);
        let trial = b.binary_imm(G::Or, trial, 1);
        let fits = b.icmp(Uge, rest, trial);
        let reduced = b.binary(G::Sub, rest, trial);
        let rest = b.select(fits, reduced, rest);
        let bit = b.cast(G::ZExt, word, fits);
        let root = b.binary_imm(G::Shl, root, 1);
        let root = b.binary(G::Or, root, bit);
        (b.icmp_imm(Ult, root, 1 << (root_bits - 1)), [radicand, root, rest])
    });
    let is_inexact = b.icmp_imm(Ne, rest, 0);
    let root = with_sticky_bit(b, root, is_inexact);
    let halved = b.binary_imm(G::AShr, exponent, 1);
    let exponent = b.binary_imm(G::Add, halved, width / 2 - root_bits);
    let magnitude = format.round(b, root, exponent);

    let magnitude = keep_special(b, parts, magnitude);
    let is_nonzero = b.binary_imm(G::Xor, parts.is_zero, 1);
    let is_invalid = b.binary(G::And, parts.is_negative, is_nonzero);
    let is_nan = b.binary(G::Or, parts.is_nan, is_invalid);
    format.pack(b, parts.is_negative, magnitude, is_nan)
}

/// A zero or an infinity keeps its own magnitude. Any other number gets the one given.
fn keep_special(b: &mut Builder, parts: Parts, magnitude: VReg) -> VReg {
    let is_special = b.binary(G::Or, parts.is_zero, parts.is_infinite);
    b.select(is_special, parts.magnitude, magnitude)
}

/// One side of a sum: a wide integer times two to a power.
struct Term {
    integer: VReg,
    exponent: VReg,
    is_negative: VReg,
}

impl Term {
    /// Moves an integer of this many bits up, until only a carry and a sign fit above it. A zero gets an exponent
    /// that is below every other.
    fn raised(self, b: &mut Builder, bits: i64, is_zero: VReg) -> Term {
        let wide = b.ty(self.integer);
        let shift = i64::from(wide.bits()) - 2 - bits;
        let integer = b.binary_imm(G::Shl, self.integer, shift);
        let exponent = b.binary_imm(G::Sub, self.exponent, shift);
        let zero = b.int(wide, 0);
        let lowest = b.func.int(b.func.ty(exponent), -HUGE_EXPONENT);
        Term { integer: b.select(is_zero, zero, integer), exponent: b.select(is_zero, lowest, exponent), ..self }
    }

    /// The signed integer, in units of two to a power that is no lower than its own.
    fn in_units(&self, b: &mut Builder, exponent: VReg) -> VReg {
        let distance = b.binary(G::Sub, exponent, self.exponent);
        let aligned = shift_right_sticky(b, self.integer, distance);
        let zero = b.func.int(b.func.ty(aligned), 0);
        let negated = b.binary(G::Sub, zero, aligned);
        b.select(self.is_negative, negated, aligned)
    }
}

/// A product and a sum with one rounding, in an integer twice as wide as the float.
///
/// A term loses bits only if it is far smaller than the other, and then too little cancels for that to show.
pub(super) fn fused_multiply_add(b: &mut Builder, format: Format, operands: [VReg; 3]) -> VReg {
    let [left, right, third] = operands.map(|operand| format.unpack(b, operand));
    let wide = Type::int(2 * format.float.bits());
    let significands = [left, right, third].map(|parts| b.resize(G::ZExt, wide, parts.significand));
    let has_zero_factor = b.binary(G::Or, left.is_zero, right.is_zero);
    let product = Term {
        integer: b.binary(G::Mul, significands[0], significands[1]),
        exponent: b.binary(G::Add, left.exponent, right.exponent),
        is_negative: b.binary(G::Xor, left.is_negative, right.is_negative),
    };
    let product = product.raised(b, 2 * format.precision(), has_zero_factor);
    let addend = Term { integer: significands[2], exponent: third.exponent, is_negative: third.is_negative };
    let addend = addend.raised(b, format.precision(), third.is_zero);

    let exponent = b.binary(G::SMax, product.exponent, addend.exponent);
    let terms = [&product, &addend].map(|term| term.in_units(b, exponent));
    let sum = b.binary(G::Add, terms[0], terms[1]);
    let absolute = b.unary(G::Abs, sum);
    let magnitude = format.round(b, absolute, exponent);
    // Of the sums that are exactly zero, only that of two negative zeros is negative.
    let is_below_zero = b.icmp_imm(Slt, sum, 0);
    let are_both_negative = b.binary(G::And, product.is_negative, addend.is_negative);
    let is_negative = b.binary(G::Or, is_below_zero, are_both_negative);

    let has_infinite_factor = b.binary(G::Or, left.is_infinite, right.is_infinite);
    let is_infinite = b.binary(G::Or, has_infinite_factor, third.is_infinite);
    let magnitude = format.infinite_if(b, is_infinite, magnitude);
    let is_negative = b.select(third.is_infinite, addend.is_negative, is_negative);
    let is_negative = b.select(has_infinite_factor, product.is_negative, is_negative);

    let has_no_product = b.binary(G::And, has_infinite_factor, has_zero_factor);
    let are_both_infinite = b.binary(G::And, has_infinite_factor, third.is_infinite);
    let signs_differ = b.binary(G::Xor, product.is_negative, addend.is_negative);
    let has_no_sum = b.binary(G::And, are_both_infinite, signs_differ);
    let is_nan = any(b, &[left.is_nan, right.is_nan, third.is_nan, has_no_product, has_no_sum]);
    format.pack(b, is_negative, magnitude, is_nan)
}

/// A float times two to the power of an integer of any width.
pub(super) fn scale(b: &mut Builder, format: Format, value: VReg, power: VReg) -> VReg {
    let parts = format.unpack(b, value);
    let roomy = Type::int(b.ty(power).bits().max(WORD_BITS));
    let power = b.resize(G::SExt, roomy, power);
    let power = b.binary_imm(G::SMin, power, HUGE_EXPONENT);
    let power = b.binary_imm(G::SMax, power, -HUGE_EXPONENT);
    let power = b.resize(G::SExt, format.word(), power);
    let exponent = b.binary(G::Add, parts.exponent, power);
    let magnitude = format.round(b, parts.significand, exponent);
    let magnitude = keep_special(b, parts, magnitude);
    format.pack(b, parts.is_negative, magnitude, parts.is_nan)
}

/// A fraction from a half to one, and the power of two, as an `int`, that takes it back to the float.
pub(super) fn fraction_and_exponent(b: &mut Builder, format: Format, value: VReg, int: Type) -> [VReg; 2] {
    let parts = format.unpack(b, value);
    let below_one = b.int(format.word(), -format.precision());
    let magnitude = format.round(b, parts.significand, below_one);
    let magnitude = keep_special(b, parts, magnitude);
    let exponent = b.binary_imm(G::Add, parts.exponent, format.precision());
    let has_none = any(b, &[parts.is_zero, parts.is_infinite, parts.is_nan]);
    let exponent = format.zero_if(b, has_none, exponent);
    [format.pack(b, parts.is_negative, magnitude, parts.is_nan), b.resize(G::SExt, int, exponent)]
}

/// The same number, with a NaN made quiet and a denormal flushed if the mode says so. Drivers drop a product with one.
pub(super) fn canonicalize(b: &mut Builder, format: Format, value: VReg) -> VReg {
    let parts = format.unpack(b, value);
    format.pack(b, parts.is_negative, parts.magnitude, parts.is_nan)
}
