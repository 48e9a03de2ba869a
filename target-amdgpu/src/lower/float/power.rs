//! `pow` of `f32`, with C's answers for negative bases, zeros, infinities and NaNs.
//!
//! The magnitude is `2^(exponent * log2 |base|)`. That product can be near 128, where an ulp of it is 64 ulp of the
//! result, so without `afn` it is kept as the sum of two floats.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use comber_mir::FloatPredicate::{Ogt, Olt, One, Une};
use comber_mir::{G, InstFlags, Type, VReg};

use super::{Math, frexp};
use crate::intrinsics::{Builtin, same_type};

/// A power of two with a larger exponent than this, of either sign, is zero or infinite.
const BEYOND_RANGE: f64 = 200.0;
/// The coefficients of `atanh(s) / s`, from that of `s^10` down to that of `s^2`.
const ATANH_SERIES: [f64; 5] = [1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0];

/// A number with twice the precision, as a float and what rounding to it lost.
#[derive(Clone, Copy)]
struct Sum {
    head: VReg,
    tail: VReg,
}

impl Math<'_, '_> {
    pub(super) fn pow(&mut self, base: VReg, exponent: VReg) -> VReg {
        let magnitude = self.b.unary(G::FAbs, base);
        let logarithm = self.log(magnitude, 1.0);
        // Zero times anything is zero here, so a zeroth power is one, and so is any power of one.
        let product = same_type(&mut self.b, Builtin::FmulLegacy, &[logarithm, exponent]);
        let power = if self.flags.contains(InstFlags::APPROX_FUNC) {
            self.exp2(product)
        } else {
            let extreme = same_type(&mut self.b, Builtin::Exp2F32, &[product]);
            let ordinary = self.precise_power(magnitude, exponent);
            let size = self.b.unary(G::FAbs, product);
            let is_ordinary = self.is_between(size, 0.0, BEYOND_RANGE);
            self.b.select(is_ordinary, ordinary, extreme)
        };
        self.with_sign_of_base(power, base, exponent)
    }

    /// An odd power keeps the base's sign, and a finite negative base has no fractional power.
    fn with_sign_of_base(&mut self, power: VReg, base: VReg, exponent: VReg) -> VReg {
        let whole = self.b.unary(G::FTrunc, exponent);
        let has_fraction = self.b.fcmp(Une, whole, exponent);
        let half = self.times(exponent, 0.5);
        let whole_half = self.b.unary(G::FTrunc, half);
        let half_has_fraction = self.b.fcmp(One, whole_half, half);
        let is_whole = self.b.binary_imm(G::Xor, has_fraction, -1);
        let is_odd = self.b.binary(G::And, is_whole, half_has_fraction);

        let base_bits = self.b.bitcast(Type::I32, base);
        let sign = self.b.binary_imm(G::And, base_bits, i32::MIN.into());
        let no_sign = self.b.int(Type::I32, 0);
        let sign = self.b.select(is_odd, sign, no_sign);
        let power_bits = self.b.bitcast(Type::I32, power);
        let signed = self.b.binary(G::Or, power_bits, sign);
        let signed = self.b.bitcast(Type::F32, signed);
        if self.flags.contains(InstFlags::NO_NANS) {
            return signed;
        }
        let is_negative = self.is_between(base, f64::NEG_INFINITY, 0.0);
        let is_complex = self.b.binary(G::And, is_negative, has_fraction);
        let nan = self.constant(f64::NAN);
        self.b.select(is_complex, nan, signed)
    }

    fn is_between(&mut self, value: VReg, low: f64, high: f64) -> VReg {
        let is_above = self.compare(Ogt, value, low);
        let is_below = self.compare(Olt, value, high);
        self.b.binary(G::And, is_above, is_below)
    }

    /// For a finite positive base, and a result that is not far out of range.
    fn precise_power(&mut self, base: VReg, exponent: VReg) -> VReg {
        let logarithm = self.precise_log2(base);
        let head = self.mul(exponent, logarithm.head);
        let negated = self.b.unary(G::FNeg, head);
        let lost = self.fma(exponent, logarithm.head, negated);
        let tail = self.fma(exponent, logarithm.tail, lost);
        self.exp2_of_sum(head, tail)
    }

    /// The exponent of the value, plus the logarithm of a factor between `sqrt(1/2)` and `sqrt(2)`.
    fn precise_log2(&mut self, value: VReg) -> Sum {
        let [fraction, exponent] = frexp(&mut self.b, value);
        let is_low = self.compare(Olt, fraction, FRAC_1_SQRT_2);
        let doubling = self.b.cast(G::ZExt, Type::I32, is_low);
        let factor = self.b.binary(G::FLdexp, fraction, doubling);
        let exponent = self.b.binary(G::Sub, exponent, doubling);
        let exponent = self.b.cast(G::SiToFp, Type::F32, exponent);

        let half_log = self.half_natural_log(factor);
        let [head, tail] = self.double_product(half_log.head, 2.0 * LOG2_E);
        let scale = self.constant(2.0 * LOG2_E);
        let tail = self.fma(half_log.tail, scale, tail);
        let sum = self.add_smaller(exponent, head);
        Sum { head: sum.head, tail: self.b.binary(G::FAdd, sum.tail, tail) }
    }

    /// `atanh((value - 1) / (value + 1))`, for a value near one.
    fn half_natural_log(&mut self, value: VReg) -> Sum {
        let one = self.constant(1.0);
        let two = self.constant(2.0);
        let top = self.b.binary(G::FSub, value, one);
        let bottom = self.add_smaller(two, top);
        let reciprocal = self.reciprocal(bottom.head);
        let ratio = self.mul(top, reciprocal);
        let rest = self.residual(top, ratio, bottom.head);
        let rest = self.residual(rest, ratio, bottom.tail);
        let ratio_tail = self.mul(rest, reciprocal);

        let square = self.mul(ratio, ratio);
        let mut series = self.constant(ATANH_SERIES[0]);
        for &coefficient in &ATANH_SERIES[1..] {
            let coefficient = self.constant(coefficient);
            series = self.fma(series, square, coefficient);
        }
        let cube = self.mul(square, ratio);
        let slope_of_tail = self.fma(square, ratio_tail, ratio_tail);
        let higher_terms = self.fma(series, cube, slope_of_tail);
        self.add_smaller(ratio, higher_terms)
    }

    /// The exact sum, if `large` is zero or no smaller than `small`.
    fn add_smaller(&mut self, large: VReg, small: VReg) -> Sum {
        let head = self.b.binary(G::FAdd, large, small);
        let added = self.b.binary(G::FSub, head, large);
        Sum { head, tail: self.b.binary(G::FSub, small, added) }
    }
}
