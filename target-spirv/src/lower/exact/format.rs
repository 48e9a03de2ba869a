//! Takes floats apart and puts them together with integer instructions, which no driver rounds or flushes.

use comber_mir::IntPredicate::{Eq, Ne, Ugt, Ult};
use comber_mir::{Builder, G, Type, VReg};

use crate::info::types::{WORD_BITS, fraction_bits};

/// The bits that rounding looks at: one that is worth half a unit, and one that says whether anything is below that.
pub(super) const ROUNDING_BITS: i64 = 2;

/// A scalar float type, and the modes that a function computes with it in.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub float: Type,
    /// Denormal operands count as zeros.
    pub flushes: bool,
    /// Results are rounded toward zero, not to the nearest.
    pub truncates: bool,
}

/// A float in pieces. The integers are [words](Format::word).
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub is_negative: VReg,
    pub is_zero: VReg,
    pub is_infinite: VReg,
    pub is_nan: VReg,
    /// The bits without the sign, which are in the order of the magnitudes.
    pub magnitude: VReg,
    /// It has exactly [`Format::precision`] bits, even for a denormal. That of a zero means nothing.
    pub significand: VReg,
    /// The number is the significand times two to this power.
    pub exponent: VReg,
}

/// Whether any of the conditions holds.
pub(super) fn any(b: &mut Builder, conditions: &[VReg]) -> VReg {
    conditions[1..].iter().fold(conditions[0], |either, &next| b.binary(G::Or, either, next))
}

/// Shifts right by any amount, and sets the lowest bit if one that was set is lost.
pub(super) fn shift_right_sticky(b: &mut Builder, value: VReg, amount: VReg) -> VReg {
    let ty = b.ty(value);
    let amount = b.binary_imm(G::UMin, amount, i64::from(ty.bits()) - 1);
    let amount = b.resize(G::ZExt, ty, amount);
    let kept = b.binary(G::LShr, value, amount);
    let restored = b.binary(G::Shl, kept, amount);
    let has_lost = b.icmp(Ne, restored, value);
    with_sticky_bit(b, kept, has_lost)
}

/// Sets the lowest bit of a value that `is_inexact`.
pub(super) fn with_sticky_bit(b: &mut Builder, value: VReg, is_inexact: VReg) -> VReg {
    let bit = b.cast(G::ZExt, b.ty(value), is_inexact);
    b.binary(G::Or, value, bit)
}

impl Format {
    /// The bits of a significand, with the one that is not stored.
    pub fn precision(self) -> i64 {
        i64::from(fraction_bits(self.float.bits())) + 1
    }

    /// The integer type that holds the float's bits while they are worked on.
    pub fn word(self) -> Type {
        Type::int(self.float.bits().max(WORD_BITS))
    }

    /// The bits of a word that a significand leaves free.
    pub fn spare_bits(self) -> i64 {
        i64::from(self.word().bits()) - self.precision()
    }

    /// The bits of negative zero.
    pub fn sign_bit(self) -> i64 {
        1 << (self.float.bits() - 1)
    }

    /// The bits of the smallest normal number.
    fn least_normal(self) -> i64 {
        1 << (self.precision() - 1)
    }

    /// The bits of positive infinity.
    pub fn infinity(self) -> i64 {
        self.sign_bit().wrapping_sub(self.least_normal())
    }

    /// The exponent field of an infinity.
    fn top_field(self) -> i64 {
        self.infinity() / self.least_normal()
    }

    fn bias(self) -> i64 {
        self.top_field() / 2
    }

    /// The magnitude of one.
    pub fn one(self) -> i64 {
        self.bias() * self.least_normal()
    }

    fn bits_of(self, b: &mut Builder, value: VReg) -> VReg {
        let bits = b.bitcast(Type::int(self.float.bits()), value);
        b.resize(G::ZExt, self.word(), bits)
    }

    /// Takes a float apart.
    pub fn unpack(self, b: &mut Builder, value: VReg) -> Parts {
        let bits = self.bits_of(b, value);
        let mut magnitude = b.binary_imm(G::And, bits, self.sign_bit().wrapping_sub(1));
        let is_negative = b.icmp(Ne, bits, magnitude);
        let is_tiny = b.icmp_imm(Ult, magnitude, self.least_normal());
        if self.flushes {
            let zero = b.int(self.word(), 0);
            magnitude = b.select(is_tiny, zero, magnitude);
        }

        // A denormal has the exponent of the smallest normal number, and is shifted up until it has a leading one.
        let zeros = b.unary(G::Ctlz, magnitude);
        let missing = b.binary_imm(G::Sub, zeros, self.spare_bits());
        let shift = b.binary_imm(G::SMax, missing, 0);
        let shifted = b.binary(G::Shl, magnitude, shift);
        let fraction = b.binary_imm(G::And, shifted, self.least_normal() - 1);
        let field = b.binary_imm(G::LShr, shifted, self.precision() - 1);
        let biased = b.binary(G::Sub, field, shift);
        Parts {
            is_negative,
            is_zero: b.icmp_imm(Eq, magnitude, 0),
            is_infinite: b.icmp_imm(Eq, magnitude, self.infinity()),
            is_nan: b.icmp_imm(Ugt, magnitude, self.infinity()),
            magnitude,
            significand: b.binary_imm(G::Or, fraction, self.least_normal()),
            exponent: b.binary_imm(G::Sub, biased, self.bias() + self.precision() - 1),
        }
    }

    /// The magnitude of `integer` times two to the power of `exponent`, rounded once. The integer may be wider than a
    /// word. If it is inexact, it has a sticky bit and at least [`ROUNDING_BITS`] more than the precision.
    pub fn round(self, b: &mut Builder, integer: VReg, exponent: VReg) -> VReg {
        let word = self.word();
        let width = i64::from(b.ty(integer).bits());
        let zeros = b.unary(G::Ctlz, integer);
        let zeros = b.binary_imm(G::UMin, zeros, width - 1);
        let normal = b.binary(G::Shl, integer, zeros);
        let zeros = b.resize(G::ZExt, word, zeros);
        let lowered = b.binary(G::Sub, exponent, zeros);
        let biased = b.binary_imm(G::Add, lowered, width - 1 + self.bias());

        // A denormal result keeps fewer bits.
        let field = b.binary_imm(G::SMax, biased, 1);
        let shortfall = b.binary(G::Sub, field, biased);
        let dropped = b.binary_imm(G::Add, shortfall, width - self.precision() - ROUNDING_BITS);
        let kept = shift_right_sticky(b, normal, dropped);
        let mut kept = b.resize(G::ZExt, word, kept);
        if !self.truncates {
            // Adding a quarter of a unit, and another if the unit is odd, takes a tie to the even neighbour.
            let units = b.binary_imm(G::LShr, kept, ROUNDING_BITS);
            let parity = b.binary_imm(G::And, units, 1);
            let step = b.binary_imm(G::Add, parity, 1);
            kept = b.binary(G::Add, kept, step);
        }
        let significand = b.binary_imm(G::LShr, kept, ROUNDING_BITS);

        // The leading one of the significand adds one to the field, and so does a carry out of it.
        let field = b.binary_imm(G::SMin, field, self.top_field());
        let below = b.binary_imm(G::Sub, field, 1);
        let placed = b.binary_imm(G::Shl, below, self.precision() - 1);
        let sum = b.binary(G::Add, placed, significand);
        let largest = if self.truncates { self.infinity() - 1 } else { self.infinity() };
        let magnitude = b.binary_imm(G::UMin, sum, largest);
        let is_zero = b.icmp_imm(Eq, integer, 0);
        self.zero_if(b, is_zero, magnitude)
    }

    /// The magnitude of zero where the condition holds, and else the one given.
    pub fn zero_if(self, b: &mut Builder, condition: VReg, magnitude: VReg) -> VReg {
        let zero = b.int(self.word(), 0);
        b.select(condition, zero, magnitude)
    }

    /// The magnitude of infinity where the condition holds, and else the one given.
    pub fn infinite_if(self, b: &mut Builder, condition: VReg, magnitude: VReg) -> VReg {
        let infinity = b.int(self.word(), self.infinity());
        b.select(condition, infinity, magnitude)
    }

    /// The float with this sign and magnitude, or a quiet NaN.
    pub fn pack(self, b: &mut Builder, is_negative: VReg, magnitude: VReg, is_nan: VReg) -> VReg {
        let negated = b.binary_imm(G::Or, magnitude, self.sign_bit());
        let signed = b.select(is_negative, negated, magnitude);
        let nan = b.int(self.word(), self.infinity() | (self.least_normal() / 2));
        let bits = b.select(is_nan, nan, signed);
        let bits = b.resize(G::ZExt, Type::int(self.float.bits()), bits);
        b.bitcast(self.float, bits)
    }
}
