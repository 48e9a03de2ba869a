//! Integer division and remainder, by multiplying with a reciprocal.

use comber_mir::IntPredicate::Uge;
use comber_mir::{G, Type, VReg};

use super::Signedness::{Signed, Unsigned};
use super::elementwise::Scalar;
use super::{Legalizer, Signedness, WORD};

/// How far below the true quotient the one from a refined reciprocal may be.
const MAX_SHORTFALL: u32 = 2;

/// Which result of a division is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Quotient,
    Remainder,
}

/// An operand of a division, which fills its register.
#[derive(Clone, Copy)]
struct Term {
    value: VReg,
    may_be_negative: bool,
    /// How many bits its absolute value may need.
    bits: u32,
}

/// Two to the `exponent`, divided by a divisor that is no power of two, and rounded up.
#[derive(Clone, Copy)]
struct Reciprocal {
    multiplier: u128,
    /// By how much the multiplier times the divisor exceeds the power of two.
    error: u128,
}

impl Reciprocal {
    fn new(exponent: u32, divisor: u128) -> Reciprocal {
        let power = 1u128 << exponent;
        Reciprocal { multiplier: power / divisor + 1, error: divisor - power % divisor }
    }
}

impl Legalizer<'_, '_, '_> {
    /// `dividend` and `divisor` fill their registers, extended as the operation's signedness says.
    pub(super) fn divide(&mut self, operation: &Scalar, dividend: VReg, divisor: VReg) -> VReg {
        let wanted = if matches!(operation.opcode, G::URem | G::SRem) { Wanted::Remainder } else { Wanted::Quotient };
        let top = self.term(operation, operation.source_args[0], dividend);
        let bottom = self.term(operation, operation.source_args[1], divisor);
        if top.may_be_negative
            && let Some(constant) = self.b.int_of(divisor)
            && constant.unsigned_abs() > 1
            && (self.b.ty(dividend) == Type::I32 || constant.unsigned_abs().is_power_of_two())
        {
            return self.divide_signed(dividend, constant, wanted);
        }
        let magnitude = self.divide_magnitudes(top, bottom, wanted);
        // A remainder has the sign of the dividend alone.
        let divisor_may_negate = bottom.may_be_negative && wanted == Wanted::Quotient;
        let has_sign_of_result = match (top.may_be_negative, divisor_may_negate) {
            (true, true) => self.b.binary(G::Xor, dividend, divisor),
            (true, false) => dividend,
            (false, true) => divisor,
            (false, false) => return magnitude,
        };
        let sign = self.sign(has_sign_of_result);
        self.negate_if(magnitude, sign)
    }

    /// What is known of an operand, which is `source` in the original code and `value` now.
    fn term(&self, operation: &Scalar, source: VReg, value: VReg) -> Term {
        let is_signed = Signedness::of(operation.opcode) == Signed;
        if let Some(constant) = self.b.int_of(value) {
            let may_be_negative = is_signed && constant < 0;
            let magnitude = if may_be_negative {
                constant.unsigned_abs().into()
            } else {
                constant as u128 & self.b.ty(value).element_mask()
            };
            return Term { value, may_be_negative, bits: u128::BITS - magnitude.leading_zeros() };
        }
        let Some(known) = self.survey.known.as_ref().and_then(|known| known.of(&self.b, source)) else {
            return Term { value, may_be_negative: is_signed, bits: operation.ty.bits() };
        };
        let may_be_negative = is_signed && !known.is_non_negative();
        let bits = if may_be_negative { known.signed_width() } else { known.unsigned_width() };
        Term { value, may_be_negative, bits }
    }

    /// Divides the absolute values, in 32 bits if both fit those.
    fn divide_magnitudes(&mut self, top: Term, bottom: Term, wanted: Wanted) -> VReg {
        let ty = self.b.ty(top.value);
        let narrow = if top.bits.max(bottom.bits) <= WORD { Type::I32 } else { ty };
        let dividend = self.magnitude(top);
        let divisor = self.magnitude(bottom);
        let constant = self.b.bits_of(divisor).filter(|&constant| constant != 0);
        let dividend = self.b.resize(G::ZExt, narrow, dividend);
        let divisor = self.b.resize(G::ZExt, narrow, divisor);
        let result = if let Some(constant) = constant {
            self.divide_by_constant(dividend, top.bits, constant, wanted)
        } else if narrow == Type::I32
            && let Some(quotient) = self.target.short_quotient(&mut self.b, dividend, top.bits, divisor)
        {
            match wanted {
                Wanted::Quotient => quotient,
                Wanted::Remainder => self.remainder(dividend, quotient, divisor),
            }
        } else {
            self.divide_by_variable(dividend, divisor, wanted)
        };
        self.b.resize(G::ZExt, ty, result)
    }

    fn magnitude(&mut self, Term { value, may_be_negative, .. }: Term) -> VReg {
        let ty = self.b.ty(value);
        if !may_be_negative {
            value
        } else if let Some(constant) = self.b.int_of(value) {
            self.b.bits(ty, constant.unsigned_abs().into())
        } else if ty == Type::I32 {
            self.absolute(value)
        } else {
            let sign = self.sign(value);
            self.negate_if(value, sign)
        }
    }

    fn remainder(&mut self, dividend: VReg, quotient: VReg, divisor: VReg) -> VReg {
        let multiple = self.b.binary(G::Mul, quotient, divisor);
        self.b.binary(G::Sub, dividend, multiple)
    }

    fn constant_like(&mut self, value: VReg, bits: u128) -> VReg {
        let ty = self.b.ty(value);
        self.b.bits(ty, bits)
    }

    /// Granlund and Montgomery's signed division by a constant, which is a power of two unless the width is 32.
    fn divide_signed(&mut self, dividend: VReg, divisor: i64, wanted: Wanted) -> VReg {
        let magnitude = u128::from(divisor.unsigned_abs());
        let quotient = self.signed_quotient(dividend, magnitude);
        if wanted == Wanted::Remainder {
            let magnitude = self.constant_like(dividend, magnitude);
            return self.remainder(dividend, quotient, magnitude);
        }
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }

    /// The quotient of a signed number and a positive constant, rounded towards zero.
    fn signed_quotient(&mut self, dividend: VReg, divisor: u128) -> VReg {
        let width = self.b.ty(dividend).bits();
        let floor_log = divisor.ilog2();
        let sign = self.sign(dividend);
        if divisor.is_power_of_two() {
            let bias = self.shift(G::LShr, sign, width - floor_log);
            let biased = self.b.binary(G::Add, dividend, bias);
            return self.shift(G::AShr, biased, floor_log);
        }
        let is_precise = |&shift: &u32| Reciprocal::new(width + shift, divisor).error <= 2 << shift;
        let shift = (0..floor_log).find(is_precise).unwrap_or(floor_log);
        let multiplier = Reciprocal::new(width + shift, divisor).multiplier;
        let factor = self.constant_like(dividend, multiplier);
        let mut high = self.multiply_high(Signed, dividend, factor);
        // A multiplier with its top bit set has counted as negative.
        if multiplier >> (width - 1) != 0 {
            high = self.b.binary(G::Add, high, dividend);
        }
        let floor = self.shift(G::AShr, high, shift);
        self.b.binary(G::Sub, floor, sign)
    }

    /// The remainder of an unsigned number that fills its register.
    pub(super) fn remainder_by_constant(&mut self, dividend: VReg, divisor: u128) -> VReg {
        self.divide_by_constant(dividend, self.b.ty(dividend).bits(), divisor, Wanted::Remainder)
    }

    /// Divides an unsigned number that fits `bits`.
    fn divide_by_constant(&mut self, dividend: VReg, bits: u32, divisor: u128, wanted: Wanted) -> VReg {
        if divisor.is_power_of_two() {
            return match wanted {
                Wanted::Quotient => self.shift(G::LShr, dividend, divisor.ilog2()),
                Wanted::Remainder => self.b.binary_imm(G::And, dividend, (divisor - 1) as i64),
            };
        }
        let quotient = self.unsigned_quotient(dividend, bits, divisor);
        if wanted == Wanted::Quotient {
            return quotient;
        }
        let divisor = self.constant_like(dividend, divisor);
        self.remainder(dividend, quotient, divisor)
    }

    /// Granlund and Montgomery's quotient of a number that fits `bits` and a constant that is no power of two.
    fn unsigned_quotient(&mut self, dividend: VReg, bits: u32, divisor: u128) -> VReg {
        let width = self.b.ty(dividend).bits();
        let floor_log = divisor.ilog2();
        for shift in 0..=floor_log {
            let reciprocal = Reciprocal::new(width + shift, divisor);
            if reciprocal.error <= 1 << (width + shift - bits) {
                let factor = self.constant_like(dividend, reciprocal.multiplier);
                let high = self.multiply_high(Unsigned, dividend, factor);
                return self.shift(G::LShr, high, shift);
            }
        }
        // The multiplier needs one bit more than the register has. That bit is left out, and the dividend added back.
        let excess = (2 << floor_log) - divisor;
        let factor = self.constant_like(dividend, (excess << width) / divisor + 1);
        let high = self.multiply_high(Unsigned, dividend, factor);
        let rest = self.b.binary(G::Sub, dividend, high);
        let half = self.shift(G::LShr, rest, 1);
        let sum = self.b.binary(G::Add, half, high);
        self.shift(G::LShr, sum, floor_log)
    }

    /// Rodeheffer's method: Newton's iteration refines the reciprocal from below, with one step for each word, and the
    /// quotient that it gives is then corrected.
    fn divide_by_variable(&mut self, dividend: VReg, divisor: VReg, wanted: Wanted) -> VReg {
        let mut reciprocal = self.target.reciprocal(&mut self.b, divisor);
        let negated = self.negate(divisor);
        for _ in 0..self.b.ty(dividend).bits() / WORD {
            let error = self.b.binary(G::Mul, negated, reciprocal);
            let step = self.multiply_high(Unsigned, reciprocal, error);
            reciprocal = self.b.binary(G::Add, reciprocal, step);
        }
        let mut quotient = self.multiply_high(Unsigned, dividend, reciprocal);
        let mut remainder = self.remainder(dividend, quotient, divisor);
        let b = &mut self.b;
        for _ in 0..MAX_SHORTFALL {
            let is_short = b.icmp(Uge, remainder, divisor);
            let next = b.binary_imm(G::Add, quotient, 1);
            let less = b.binary(G::Sub, remainder, divisor);
            quotient = b.select(is_short, next, quotient);
            remainder = b.select(is_short, less, remainder);
        }
        match wanted {
            Wanted::Quotient => quotient,
            Wanted::Remainder => remainder,
        }
    }
}
