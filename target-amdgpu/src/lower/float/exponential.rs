//! Exponentials and logarithms of `f32`.

use comber_mir::FloatPredicate::{Ogt, Olt};
use comber_mir::{G, InstFlags, Type, VReg};

use super::Math;
use crate::intrinsics::{Builtin, same_type};

/// A power of two that would be denormal is computed with its exponent raised by this.
const EXP_SCALE: i32 = 64;
/// The logarithm of a denormal is computed with its exponent raised by this.
const LOG_SCALE: i32 = 32;
/// Two to these powers is zero and infinite, by a margin.
const UNDERFLOW_EXPONENT: f64 = -160.0;
const OVERFLOW_EXPONENT: f64 = 130.0;

impl Math<'_, '_> {
    pub(super) fn exp2(&mut self, value: VReg) -> VReg {
        if !self.keeps_denormals {
            return same_type(&mut self.b, Builtin::Exp2F32, &[value]);
        }
        let is_small = self.compare(Olt, value, f64::from(f32::MIN_EXP - 1));
        let bias = self.choose(is_small, EXP_SCALE.into(), 0.0);
        let biased = self.b.binary(G::FAdd, value, bias);
        let power = same_type(&mut self.b, Builtin::Exp2F32, &[biased]);
        self.scale_if(is_small, power, -EXP_SCALE)
    }

    /// `value * factor` as an unevaluated sum that has twice the precision.
    pub(super) fn double_product(&mut self, value: VReg, factor: f64) -> [VReg; 2] {
        let head = self.constant(factor);
        let tail = self.constant(factor - f64::from(factor as f32));
        let product = self.mul(value, head);
        let negated = self.b.unary(G::FNeg, product);
        let error = self.fma(value, head, negated);
        [product, self.fma(value, tail, error)]
    }

    /// Two to the power of `head + tail`, where `tail` is what rounding to `head` lost.
    pub(super) fn exp2_of_sum(&mut self, head: VReg, tail: VReg) -> VReg {
        let whole = self.b.unary(G::FRint, head);
        let fraction = self.b.binary(G::FSub, head, whole);
        let fraction = self.b.binary(G::FAdd, fraction, tail);
        let power = same_type(&mut self.b, Builtin::Exp2F32, &[fraction]);
        let exponent = self.b.cast(G::FpToSiSat, Type::I32, whole);
        self.b.binary(G::FLdexp, power, exponent)
    }

    /// A power of the base whose binary logarithm is `log2_base`.
    pub(super) fn exp(&mut self, value: VReg, log2_base: f64) -> VReg {
        if self.flags.contains(InstFlags::APPROX_FUNC) {
            let exponent = self.times(value, log2_base);
            return self.exp2(exponent);
        }
        let [head, tail] = self.double_product(value, log2_base);
        let mut result = self.exp2_of_sum(head, tail);
        // Past both ends of the range, the fraction no longer means anything.
        for (predicate, exponent, limit) in [(Olt, UNDERFLOW_EXPONENT, 0.0), (Ogt, OVERFLOW_EXPONENT, f64::INFINITY)] {
            let is_past = self.compare(predicate, value, exponent / log2_base);
            let limit = self.constant(limit);
            result = self.b.select(is_past, limit, result);
        }
        result
    }

    /// The logarithm to the base in which that of two is `log_2`.
    pub(super) fn log(&mut self, value: VReg, log_2: f64) -> VReg {
        if !self.keeps_denormals {
            return self.log_of_normal(value, log_2);
        }
        let is_small = self.compare(Olt, value, f32::MIN_POSITIVE.into());
        let scaled = self.scale_if(is_small, value, LOG_SCALE);
        let result = self.log_of_normal(scaled, log_2);
        let bias = self.choose(is_small, f64::from(LOG_SCALE) * log_2, 0.0);
        self.b.binary(G::FSub, result, bias)
    }

    fn log_of_normal(&mut self, value: VReg, log_2: f64) -> VReg {
        let binary = same_type(&mut self.b, Builtin::LogF32, &[value]);
        if log_2 == 1.0 {
            return binary;
        }
        if self.flags.contains(InstFlags::APPROX_FUNC) {
            return self.times(binary, log_2);
        }
        let [head, tail] = self.double_product(binary, log_2);
        let sum = self.b.binary(G::FAdd, head, tail);
        let magnitude = self.b.unary(G::FAbs, binary);
        let is_finite = self.compare(Olt, magnitude, f64::INFINITY);
        self.b.select(is_finite, sum, binary)
    }
}
