//! Integer division and remainder, by multiplying with a reciprocal.

use comber_mir::IntPredicate::Uge;
use comber_mir::{G, Type, VReg};

use super::{Legalizer, Scalar};

/// An operand of a division, which fills its register.
#[derive(Clone, Copy)]
struct Term {
    value: VReg,
    may_be_negative: bool,
    /// How many bits its absolute value may need.
    bits: u32,
}

impl Legalizer<'_, '_, '_> {
    /// `dividend` and `divisor` fill their registers, extended as the operation's signedness says.
    pub(super) fn divide(&mut self, operation: &Scalar, dividend: VReg, divisor: VReg) -> VReg {
        let (ty, wants_remainder) = (self.b.ty(dividend), matches!(operation.opcode, G::URem | G::SRem));
        let (top, bottom) = (self.term(operation, 0, dividend), self.term(operation, 1, divisor));
        let narrow = if top.bits.max(bottom.bits) <= 32 { Type::I32 } else { ty };
        if let Some(constant) = self.b.int_of(divisor).filter(|constant| constant.unsigned_abs() > 1)
            && top.may_be_negative
            && (ty == Type::I32 || constant.unsigned_abs().is_power_of_two())
        {
            return self.divide_signed(dividend, constant, wants_remainder);
        }
        let [left, right] = [top, bottom].map(|term| self.magnitude(term));
        let constant = self.b.bits_of(right).filter(|&divisor| divisor != 0);
        let [left, right] = [left, right].map(|value| self.b.resize(G::ZExt, narrow, value));
        let result = match constant {
            Some(divisor) => self.divide_within(left, top.bits, divisor, wants_remainder),
            None if narrow == Type::I32
                && let Some(quotient) = self.target.short_quotient(&mut self.b, left, top.bits, right) =>
            {
                if wants_remainder {
                    self.remainder(left, quotient, right)
                } else {
                    quotient
                }
            }
            None => self.divide_by_variable(left, right, wants_remainder),
        };
        let result = self.b.resize(G::ZExt, ty, result);
        let signed_like = match (top.may_be_negative, bottom.may_be_negative && !wants_remainder) {
            (true, true) => self.b.binary(G::Xor, dividend, divisor),
            (true, false) => dividend,
            (false, true) => divisor,
            (false, false) => return result,
        };
        let sign = self.sign(signed_like);
        self.negate_if(result, sign)
    }

    fn term(&self, operation: &Scalar, index: usize, value: VReg) -> Term {
        let (ty, bits, source) = (self.b.ty(value), operation.ty.bits(), operation.source_args[index]);
        let signed = matches!(operation.opcode, G::SDiv | G::SRem);
        if let Some(constant) = self.b.int_of(value) {
            let may_be_negative = signed && constant < 0;
            let magnitude =
                if may_be_negative { constant.unsigned_abs().into() } else { constant as u128 & ty.element_mask() };
            return Term { value, may_be_negative, bits: u128::BITS - magnitude.leading_zeros() };
        }
        let known =
            self.known.as_ref().filter(|_| !self.b.ty(source).is_vector()).and_then(|known| known.of(&self.b, source));
        let (zeros, sign_bits) =
            known.map_or((0, 1), |known| (bits - known.unsigned_width().min(bits), known.sign_bits));
        let may_be_negative = signed && zeros == 0;
        Term { value, may_be_negative, bits: if may_be_negative { bits + 1 - sign_bits } else { bits - zeros } }
    }

    fn magnitude(&mut self, Term { value, may_be_negative, .. }: Term) -> VReg {
        let ty = self.b.ty(value);
        match self.b.int_of(value) {
            _ if !may_be_negative => value,
            Some(constant) => self.b.bits(ty, constant.unsigned_abs().into()),
            None if ty == Type::I32 => {
                let negated = self.negate(value);
                self.b.binary(G::SMax, value, negated)
            }
            None => {
                let sign = self.sign(value);
                self.negate_if(value, sign)
            }
        }
    }

    fn negate(&mut self, value: VReg) -> VReg {
        let ty = self.b.ty(value);
        let zero = self.b.int(ty, 0);
        self.b.binary(G::Sub, zero, value)
    }

    fn remainder(&mut self, dividend: VReg, quotient: VReg, divisor: VReg) -> VReg {
        let multiple = self.b.binary(G::Mul, quotient, divisor);
        self.b.binary(G::Sub, dividend, multiple)
    }

    /// Granlund and Montgomery's signed division by a constant, which is a power of two unless the width is 32.
    fn divide_signed(&mut self, dividend: VReg, divisor: i64, wants_remainder: bool) -> VReg {
        let (ty, magnitude, sign) = (self.b.ty(dividend), u128::from(divisor.unsigned_abs()), self.sign(dividend));
        let (width, floor_log) = (ty.bits(), magnitude.ilog2());
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.shift(G::LShr, sign, width - floor_log);
            let biased = self.b.binary(G::Add, dividend, bias);
            self.shift(G::AShr, biased, floor_log)
        } else {
            let is_exact = |&shift: &u32| magnitude - (1 << (width + shift)) % magnitude <= 2 << shift;
            let shift = (0..floor_log).find(is_exact).unwrap_or(floor_log);
            let multiplier = (1 << (width + shift)) / magnitude + 1;
            let factor = self.b.bits(ty, multiplier);
            let high = self.multiply_high(true, dividend, factor);
            // A multiplier with its top bit set has counted as negative.
            let high = if multiplier >> (width - 1) == 0 { high } else { self.b.binary(G::Add, high, dividend) };
            let floor = self.shift(G::AShr, high, shift);
            self.b.binary(G::Sub, floor, sign)
        };
        if wants_remainder {
            let magnitude = self.b.bits(ty, magnitude);
            return self.remainder(dividend, quotient, magnitude);
        }
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }

    pub(super) fn divide_by_constant(&mut self, dividend: VReg, divisor: u128, wants_remainder: bool) -> VReg {
        self.divide_within(dividend, self.b.ty(dividend).bits(), divisor, wants_remainder)
    }

    /// Granlund and Montgomery's division of an unsigned number below `2^bits` by a constant.
    fn divide_within(&mut self, dividend: VReg, bits: u32, divisor: u128, wants_remainder: bool) -> VReg {
        let (ty, floor_log) = (self.b.ty(dividend), divisor.ilog2());
        let quotient = if divisor.is_power_of_two() {
            if wants_remainder {
                return self.b.binary_imm(G::And, dividend, (divisor - 1) as i64);
            }
            self.shift(G::LShr, dividend, floor_log)
        } else {
            let width = ty.bits();
            let multiplier = |shift: u32| (1u128 << (width + shift)) / divisor + 1;
            let error = |shift: u32| divisor - (1u128 << (width + shift)) % divisor;
            let high_product = |this: &mut Self, multiplier: u128| {
                let multiplier = this.b.bits(ty, multiplier);
                this.multiply_high(false, dividend, multiplier)
            };
            match (0..=floor_log).find(|&shift| error(shift) <= 1 << (width + shift - bits)) {
                Some(shift) => {
                    let high = high_product(self, multiplier(shift));
                    self.shift(G::LShr, high, shift)
                }
                // The multiplier needs one bit more than the register has, so the dividend is added back.
                None => {
                    let high = high_product(self, (((2 << floor_log) - divisor) << width) / divisor + 1);
                    let rest = self.b.binary(G::Sub, dividend, high);
                    let half = self.shift(G::LShr, rest, 1);
                    let sum = self.b.binary(G::Add, half, high);
                    self.shift(G::LShr, sum, floor_log)
                }
            }
        };
        if !wants_remainder {
            return quotient;
        }
        let divisor = self.b.bits(ty, divisor);
        self.remainder(dividend, quotient, divisor)
    }

    /// Rodeheffer's method: Newton's iteration refines the reciprocal from below, until the quotient that it gives is
    /// at most two short.
    fn divide_by_variable(&mut self, dividend: VReg, divisor: VReg, wants_remainder: bool) -> VReg {
        let ty = self.b.ty(dividend);
        let (mut reciprocal, negated) = (self.target.reciprocal(&mut self.b, divisor), self.negate(divisor));
        for _ in 0..ty.bits() / 32 {
            let error = self.b.binary(G::Mul, negated, reciprocal);
            let step = self.multiply_high(false, reciprocal, error);
            reciprocal = self.b.binary(G::Add, reciprocal, step);
        }
        let mut quotient = self.multiply_high(false, dividend, reciprocal);
        let (mut remainder, b) = (self.remainder(dividend, quotient, divisor), &mut self.b);
        for _ in 0..2 {
            let is_short = b.icmp(Uge, remainder, divisor);
            let (next, less) = (b.binary_imm(G::Add, quotient, 1), b.binary(G::Sub, remainder, divisor));
            (quotient, remainder) = (b.select(is_short, next, quotient), b.select(is_short, less, remainder));
        }
        if wants_remainder { remainder } else { quotient }
    }
}
