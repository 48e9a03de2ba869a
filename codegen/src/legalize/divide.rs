//! Integer division and remainder, by multiplying with a reciprocal.

use comber_mir::IntPredicate::Uge;
use comber_mir::{G, Type, VReg};

use super::{Legalizer, Scalar};

impl Legalizer<'_, '_, '_> {
    /// `dividend` and `divisor` fill their registers, extended as the operation's signedness says.
    pub(super) fn divide(&mut self, operation: &Scalar, dividend: VReg, divisor: VReg) -> VReg {
        let (ty, wants_remainder) = (self.b.ty(dividend), matches!(operation.opcode, G::URem | G::SRem));
        let signed = matches!(operation.opcode, G::SDiv | G::SRem);
        let [(dividend, dividend_sign, dividend_bits), (divisor, divisor_sign, divisor_bits)] =
            [0, 1].map(|index| self.magnitude(operation, index, [dividend, divisor][index], signed));

        let narrow = if dividend_bits.max(divisor_bits) <= 32 { Type::I32 } else { ty };
        let constant = self.b.bits_of(divisor).filter(|&divisor| divisor != 0);
        let [dividend, divisor] = [dividend, divisor].map(|value| self.b.resize(G::ZExt, narrow, value));
        let result = match constant {
            Some(divisor) => self.divide_within(dividend, dividend_bits, divisor, wants_remainder),
            None => self.divide_by_variable(dividend, divisor, wants_remainder),
        };
        let result = self.b.resize(G::ZExt, ty, result);
        let sign = match (dividend_sign, divisor_sign.filter(|_| !wants_remainder)) {
            (Some(left), Some(right)) => Some(self.b.binary(G::Xor, left, right)),
            (left, right) => left.or(right),
        };
        sign.map_or(result, |sign| self.negate_if(result, sign))
    }

    /// An operand's absolute value, its sign if it may be negative, and how many bits the first may need.
    fn magnitude(&mut self, operation: &Scalar, index: usize, value: VReg, signed: bool) -> (VReg, Option<VReg>, u32) {
        let (ty, bits, source) = (self.b.ty(value), operation.ty.bits(), operation.source_args[index]);
        if let Some(constant) = self.b.int_of(value) {
            let is_negative = signed && constant < 0;
            let magnitude =
                if is_negative { constant.unsigned_abs().into() } else { constant as u128 & ty.element_mask() };
            return (
                self.b.bits(ty, magnitude),
                is_negative.then(|| self.b.int(ty, -1)),
                128 - magnitude.leading_zeros(),
            );
        }
        let known =
            self.known.as_ref().filter(|_| !self.b.ty(source).is_vector()).and_then(|known| known.of(&self.b, source));
        let (zeros, sign_bits) =
            known.map_or((0, 1), |known| (bits - known.unsigned_width().min(bits), known.sign_bits));
        if !signed || zeros > 0 {
            return (value, None, bits - zeros);
        }
        let sign = self.sign(value);
        (self.negate_if(value, sign), Some(sign), bits + 1 - sign_bits)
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
        let multiple = self.b.binary_imm(G::Mul, quotient, divisor as i64);
        self.b.binary(G::Sub, dividend, multiple)
    }

    /// Rodeheffer's method: Newton's iteration refines the reciprocal from below, until the quotient that it gives is
    /// at most two short.
    fn divide_by_variable(&mut self, dividend: VReg, divisor: VReg, wants_remainder: bool) -> VReg {
        let ty = self.b.ty(dividend);
        let (mut reciprocal, zero) = (self.target.reciprocal(&mut self.b, divisor), self.b.int(ty, 0));
        let negated = self.b.binary(G::Sub, zero, divisor);
        for _ in 0..ty.bits() / 32 {
            let error = self.b.binary(G::Mul, negated, reciprocal);
            let step = self.multiply_high(false, reciprocal, error);
            reciprocal = self.b.binary(G::Add, reciprocal, step);
        }
        let mut quotient = self.multiply_high(false, dividend, reciprocal);
        let b = &mut self.b;
        let multiple = b.binary(G::Mul, quotient, divisor);
        let mut remainder = b.binary(G::Sub, dividend, multiple);
        for _ in 0..2 {
            let is_short = b.icmp(Uge, remainder, divisor);
            let (next, less) = (b.binary_imm(G::Add, quotient, 1), b.binary(G::Sub, remainder, divisor));
            (quotient, remainder) = (b.select(is_short, next, quotient), b.select(is_short, less, remainder));
        }
        if wants_remainder { remainder } else { quotient }
    }
}
