//! The float remainder, integer powers, and operations on integers of more than 64 bits.

use comber_mir::FloatPredicate::{Oge, Ogt, Olt};
use comber_mir::IntPredicate::{Ne, Slt, Uge};
use comber_mir::{Builder, G, Operand, Type, VReg};
use smallvec::SmallVec;

use super::Expander;
use crate::legalize::{expand, float_constant};

impl Expander<'_, '_, '_> {
    /// Subtracts the largest power-of-two multiple of the divisor that fits, until none does. Each step is exact.
    pub(super) fn float_remainder(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        let (ty, b) = (self.b.ty(dividend), &mut self.b);
        let [rest, step] = [dividend, divisor].map(|value| b.unary(G::FAbs, value));
        let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|value| float_constant(b, ty, value));
        let conditions = [b.fcmp(Olt, rest, infinity), b.fcmp(Ogt, step, zero)];
        let is_defined = b.binary(G::And, conditions[0], conditions[1]);
        let fits = b.fcmp(Oge, rest, step);
        let must_reduce = b.binary(G::And, is_defined, fits);
        let exponent = |b: &mut Builder, value: VReg| {
            let results = [ty, Type::I32].map(|ty| b.new_vreg(ty));
            b.inst(G::FFrexp, &[Operand::def(results[0]), Operand::def(results[1]), value.into()]);
            results[1]
        };
        let reduced = self.when(must_reduce, Some(rest), |this| {
            let [rest] = this.repeat([rest], |Expander { b, .. }, [rest]| {
                let exponents = [rest, step].map(|value| exponent(b, value));
                let distance = b.binary(G::Sub, exponents[0], exponents[1]);
                let nearer = b.binary_imm(G::Add, distance, -1);
                let [large, small] = [distance, nearer].map(|by| b.binary(G::FLdexp, step, by));
                let is_too_large = b.fcmp(Ogt, large, rest);
                let multiple = b.select(is_too_large, small, large);
                let rest = b.binary(G::FSub, rest, multiple);
                (b.fcmp(Oge, rest, step), [rest])
            });
            Some(rest)
        });
        let signed = self.b.binary(G::FCopySign, reduced.unwrap_or(rest), dividend);
        self.b.select(is_defined, signed, nan)
    }

    /// Gives the first result, and defines the second if there is one.
    pub(super) fn wide_operation(&mut self, opcode: G, args: &[VReg]) -> VReg {
        let results: SmallVec<[VReg; 2]> = self.b[self.inst].results().collect();
        let (ty, b) = (self.b.ty(results[0]), &mut self.b);
        match opcode {
            G::UDiv | G::SDiv | G::URem | G::SRem => {
                self.per_element(args, |this, left, right| this.long_division(opcode, left, right))
            }
            G::FShl | G::FShr => {
                let (bits, width) = (ty.element_bits(), b.int(ty, ty.element_bits().into()));
                let amount = match b.bits_of(args[2]) {
                    Some(amount) => b.bits(ty, amount % u128::from(bits)),
                    None if bits.is_power_of_two() => b.binary_imm(G::And, args[2], (bits - 1).into()),
                    None => self.wide_operation(G::URem, &[args[2], width]),
                };
                expand::funnel_shift(&mut self.b, opcode, [args[0], args[1]], amount)
            }
            G::UiToFp | G::SiToFp => expand::int_to_float(b, opcode, args[0], ty),
            G::FpToUi | G::FpToUiSat | G::FpToSi | G::FpToSiSat => expand::float_to_int(b, opcode, args[0], ty),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let [value, overflows] = expand::with_overflow(b, opcode, args[0], args[1]);
                b.define(G::Copy, results[1], &[overflows.into()]);
                value
            }
            _ => expand::saturating(b, opcode, args[0], args[1]),
        }
    }

    /// By repeated squaring, which takes no loop for a constant exponent.
    pub(super) fn integer_power(&mut self, base: VReg, exponent: VReg) -> VReg {
        let ty = self.b.ty(base);
        let one = float_constant(&mut self.b, ty, 1.0);
        if let Some(exponent) = self.b.int_of(exponent) {
            let (b, magnitude) = (&mut self.b, exponent.unsigned_abs());
            let Some(top) = magnitude.checked_ilog2() else { return one };
            let power = (0..top).rev().fold(base, |power, bit| {
                let square = b.binary(G::FMul, power, power);
                if magnitude >> bit & 1 != 0 { b.binary(G::FMul, square, base) } else { square }
            });
            return if exponent < 0 { b.binary(G::FDiv, one, power) } else { power };
        }
        let magnitude = self.b.unary(G::Abs, exponent);
        let [power, ..] = self.repeat([one, base, magnitude], |Expander { b, .. }, [power, square, bits]| {
            let (low, product) = (b.binary_imm(G::And, bits, 1), b.binary(G::FMul, power, square));
            let (is_odd, rest) = (b.icmp_imm(Ne, low, 0), b.binary_imm(G::LShr, bits, 1));
            (b.icmp_imm(Ne, rest, 0), [b.select(is_odd, product, power), b.binary(G::FMul, square, square), rest])
        });
        let (is_negative, inverse) = (self.b.icmp_imm(Slt, exponent, 0), self.b.binary(G::FDiv, one, power));
        self.b.select(is_negative, inverse, power)
    }

    /// Restoring division, a bit at a time.
    fn long_division(&mut self, opcode: G, dividend: VReg, divisor: VReg) -> VReg {
        let (ty, b) = (self.b.ty(dividend), &mut self.b);
        let (signed, top) = (matches!(opcode, G::SDiv | G::SRem), i64::from(ty.bits() - 1));
        let [left, right] = [dividend, divisor].map(|value| if signed { b.unary(G::Abs, value) } else { value });
        let (zero, steps) = (b.int(ty, 0), b.int(Type::I32, ty.bits().into()));
        // The dividend leaves at the top as the quotient enters at the bottom.
        let [_, quotient, remainder] =
            self.repeat([steps, left, zero], |Expander { b, .. }, [steps, bits, remainder]| {
                let (carries, next_bit) = (b.icmp_imm(Slt, remainder, 0), b.binary_imm(G::LShr, bits, top));
                let [bits, remainder] = [bits, remainder].map(|value| b.binary_imm(G::Shl, value, 1));
                let remainder = b.binary(G::Or, remainder, next_bit);
                let fits = b.icmp(Uge, remainder, right);
                let fits = b.binary(G::Or, fits, carries);
                let (less, bit) = (b.binary(G::Sub, remainder, right), b.cast(G::ZExt, ty, fits));
                let steps = b.binary_imm(G::Add, steps, -1);
                (b.icmp_imm(Ne, steps, 0), [steps, b.binary(G::Or, bits, bit), b.select(fits, less, remainder)])
            });
        let b = &mut self.b;
        let (result, sign) = match opcode {
            G::UDiv => return quotient,
            G::URem => return remainder,
            G::SDiv => (quotient, b.binary(G::Xor, dividend, divisor)),
            _ => (remainder, dividend),
        };
        let (is_negative, negated) = (b.icmp_imm(Slt, sign, 0), b.binary(G::Sub, zero, result));
        b.select(is_negative, negated, result)
    }
}
