//! The float remainder, integer powers, and operations on integers of more than 64 bits.

use comber_mir::FloatPredicate::{Oge, Ogt, Olt};
use comber_mir::IntPredicate::{Ne, Slt, Uge};
use comber_mir::{Builder, G, Operand, Type, VReg};

use super::{Expander, Iteration};
use crate::legalize::{expand, float_constant};

impl Expander<'_, '_, '_> {
    /// Subtracts the largest power-of-two multiple of the divisor that fits, until none does. Each step is exact.
    pub(super) fn float_remainder(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        let b = &mut self.b;
        let ty = b.ty(dividend);
        let magnitude = b.unary(G::FAbs, dividend);
        let step = b.unary(G::FAbs, divisor);
        let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|value| float_constant(b, ty, value));
        let is_finite = b.fcmp(Olt, magnitude, infinity);
        let has_divisor = b.fcmp(Ogt, step, zero);
        let is_defined = b.binary(G::And, is_finite, has_divisor);
        let fits = b.fcmp(Oge, magnitude, step);
        let must_reduce = b.binary(G::And, is_defined, fits);
        let reduced = self.value_if(must_reduce, magnitude, |this| {
            let [rest] = this.repeat([magnitude], |this, [rest]| subtract_multiple(&mut this.b, rest, step));
            rest
        });
        let signed = self.b.binary(G::FCopySign, reduced, dividend);
        self.b.select(is_defined, signed, nan)
    }

    /// Gives the first result, and defines the second if there is one.
    pub(super) fn wide_operation(&mut self, opcode: G, args: &[VReg]) -> VReg {
        let b = &mut self.b;
        let ty = b.ty(b[self.inst].result());
        match opcode {
            G::UDiv | G::SDiv | G::URem | G::SRem => {
                self.per_element(args, |this, left, right| this.long_division(opcode, left, right))
            }
            G::FShl | G::FShr => {
                let amount = self.modulo_width(args[2]);
                expand::funnel_shift(&mut self.b, opcode, [args[0], args[1]], amount)
            }
            G::UiToFp | G::SiToFp => expand::int_to_float(b, opcode, args[0], ty),
            G::FpToUi | G::FpToUiSat | G::FpToSi | G::FpToSiSat => expand::float_to_int(b, opcode, args[0], ty),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let flag = b[self.inst].results().nth(1).expect("the second result tells of overflow");
                let [value, overflows] = expand::with_overflow(b, opcode, args[0], args[1]);
                b.define(G::Copy, flag, &[overflows.into()]);
                value
            }
            _ => expand::saturating(b, opcode, args[0], args[1]),
        }
    }

    /// The remainder of the amount of a funnel shift, divided by its own width.
    fn modulo_width(&mut self, amount: VReg) -> VReg {
        let ty = self.b.ty(amount);
        let bits = ty.element_bits();
        let width = self.b.int(ty, bits.into());
        match self.b.bits_of(amount) {
            Some(constant) => self.b.bits(ty, constant % u128::from(bits)),
            None if bits.is_power_of_two() => self.b.binary_imm(G::And, amount, (bits - 1).into()),
            None => self.wide_operation(G::URem, &[amount, width]),
        }
    }

    /// Raises a float to a power by repeated squaring, which takes no loop for a constant exponent.
    pub(super) fn integer_power(&mut self, base: VReg, exponent: VReg) -> VReg {
        let ty = self.b.ty(base);
        let one = float_constant(&mut self.b, ty, 1.0);
        if let Some(exponent) = self.b.int_of(exponent) {
            return constant_power(&mut self.b, base, exponent, one);
        }
        let magnitude = self.b.unary(G::Abs, exponent);
        let [power, ..] = self.repeat([one, base, magnitude], |this, state| square_and_multiply(&mut this.b, state));
        let is_negative = self.b.icmp_imm(Slt, exponent, 0);
        let inverse = self.b.binary(G::FDiv, one, power);
        self.b.select(is_negative, inverse, power)
    }

    /// Restoring division, a bit at a time.
    fn long_division(&mut self, opcode: G, dividend: VReg, divisor: VReg) -> VReg {
        let b = &mut self.b;
        let ty = b.ty(dividend);
        let is_signed = matches!(opcode, G::SDiv | G::SRem);
        let [left, right] = [dividend, divisor].map(|value| if is_signed { b.unary(G::Abs, value) } else { value });
        let zero = b.int(ty, 0);
        let steps = b.int(Type::I32, ty.bits().into());
        let [_, quotient, remainder] =
            self.repeat([steps, left, zero], |this, state| divide_one_bit(&mut this.b, state, right));
        match opcode {
            G::UDiv => quotient,
            G::URem => remainder,
            G::SDiv => {
                let signs = self.b.binary(G::Xor, dividend, divisor);
                with_sign_of(&mut self.b, quotient, signs)
            }
            _ => with_sign_of(&mut self.b, remainder, dividend),
        }
    }
}

/// One step of a float remainder. Both operands are positive.
fn subtract_multiple(b: &mut Builder, rest: VReg, divisor: VReg) -> Iteration<1> {
    let rest_exponent = exponent_of(b, rest);
    let divisor_exponent = exponent_of(b, divisor);
    let distance = b.binary(G::Sub, rest_exponent, divisor_exponent);
    let nearer = b.binary_imm(G::Add, distance, -1);
    let large = b.binary(G::FLdexp, divisor, distance);
    let small = b.binary(G::FLdexp, divisor, nearer);
    let is_too_large = b.fcmp(Ogt, large, rest);
    let multiple = b.select(is_too_large, small, large);
    let rest = b.binary(G::FSub, rest, multiple);
    Iteration { goes_on: b.fcmp(Oge, rest, divisor), state: [rest] }
}

fn exponent_of(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    let fraction = b.new_vreg(ty);
    let exponent = b.new_vreg(Type::I32);
    b.inst(G::FFrexp, &[Operand::def(fraction), Operand::def(exponent), value.into()]);
    exponent
}

fn constant_power(b: &mut Builder, base: VReg, exponent: i64, one: VReg) -> VReg {
    if exponent == 0 {
        return one;
    }
    let magnitude = exponent.unsigned_abs();
    let mut power = base;
    for bit in (0..magnitude.ilog2()).rev() {
        power = b.binary(G::FMul, power, power);
        if magnitude & (1 << bit) != 0 {
            power = b.binary(G::FMul, power, base);
        }
    }
    if exponent < 0 { b.binary(G::FDiv, one, power) } else { power }
}

/// Takes the lowest of the exponent's remaining `bits` into `power`. `square` is the base to the worth of that bit.
fn square_and_multiply(b: &mut Builder, [power, square, bits]: [VReg; 3]) -> Iteration<3> {
    let low_bit = b.binary_imm(G::And, bits, 1);
    let product = b.binary(G::FMul, power, square);
    let is_odd = b.icmp_imm(Ne, low_bit, 0);
    let bits = b.binary_imm(G::LShr, bits, 1);
    let goes_on = b.icmp_imm(Ne, bits, 0);
    let power = b.select(is_odd, product, power);
    let square = b.binary(G::FMul, square, square);
    Iteration { goes_on, state: [power, square, bits] }
}

/// One step of a long division. The dividend leaves `bits` at the top as the quotient enters at the bottom.
fn divide_one_bit(b: &mut Builder, [steps, bits, remainder]: [VReg; 3], divisor: VReg) -> Iteration<3> {
    let ty = b.ty(bits);
    let carries = b.icmp_imm(Slt, remainder, 0);
    let next_bit = b.binary_imm(G::LShr, bits, (ty.bits() - 1).into());
    let bits = b.binary_imm(G::Shl, bits, 1);
    let remainder = b.binary_imm(G::Shl, remainder, 1);
    let remainder = b.binary(G::Or, remainder, next_bit);

    let fits = b.icmp(Uge, remainder, divisor);
    let fits = b.binary(G::Or, fits, carries);
    let less = b.binary(G::Sub, remainder, divisor);
    let quotient_bit = b.cast(G::ZExt, ty, fits);
    let steps = b.binary_imm(G::Add, steps, -1);
    let goes_on = b.icmp_imm(Ne, steps, 0);
    let bits = b.binary(G::Or, bits, quotient_bit);
    let remainder = b.select(fits, less, remainder);
    Iteration { goes_on, state: [steps, bits, remainder] }
}

/// Negates `magnitude` if `sign` is negative.
fn with_sign_of(b: &mut Builder, magnitude: VReg, sign: VReg) -> VReg {
    let ty = b.ty(magnitude);
    let zero = b.int(ty, 0);
    let is_negative = b.icmp_imm(Slt, sign, 0);
    let negated = b.binary(G::Sub, zero, magnitude);
    b.select(is_negative, negated, magnitude)
}
