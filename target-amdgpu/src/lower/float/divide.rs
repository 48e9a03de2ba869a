//! Division of floats: correctly rounded in every denormal mode, or as rough as its flags allow.

use comber_mir::FloatPredicate::{Olt, Uno};
use comber_mir::{G, InstFlags, Operand, Type, VReg};

use super::{Math, frexp};
use crate::info::kernel::Denormals;
use crate::intrinsics::{Builtin, same_type};

/// The operands of the fused multiply-add that gives the correctly rounded quotient.
struct LastStep {
    error: VReg,
    reciprocal: VReg,
    estimate: VReg,
}

/// Which operand `v_div_scale` gives back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Denominator,
    Numerator,
}

impl Math<'_, '_> {
    /// `denormals` is the mode of the operands' type.
    pub(super) fn divide(&mut self, numerator: VReg, denominator: VReg, denormals: Denormals) -> VReg {
        let is_approximate = self.flags.contains(InstFlags::APPROX_FUNC);
        let is_reciprocal = numerator == self.constant(1.0);
        let allowed_error = if is_reciprocal { InstFlags::ERROR_1_ULP } else { InstFlags::ERROR_2_5_ULP };
        let may_err = self.flags.contains(allowed_error);
        match self.ty {
            Type::F64 if is_approximate => self.approximate_double_quotient(numerator, denominator),
            _ if is_approximate => self.approximate_quotient(numerator, denominator),
            Type::F32 if may_err && is_reciprocal && !self.keeps_denormals => self.reciprocal(denominator),
            Type::F32 if may_err => self.on_fractions(numerator, denominator, Self::approximate_quotient),
            _ => self.exact_quotient(numerator, denominator, denormals),
        }
    }

    fn exact_quotient(&mut self, numerator: VReg, denominator: VReg, denormals: Denormals) -> VReg {
        let quotient = if self.ty == Type::F16 {
            self.half_quotient(numerator, denominator)
        } else if denormals.are_kept() {
            self.scaled_quotient(numerator, denominator)
        } else if denormals.outputs {
            self.quotient_in_any_mode(numerator, denominator)
        } else {
            self.on_fractions(numerator, denominator, Self::rounded_quotient)
        };
        let fixup = match self.ty {
            Type::F16 => Builtin::DivFixupF16,
            Type::F32 => Builtin::DivFixupF32,
            _ => Builtin::DivFixupF64,
        };
        same_type(&mut self.b, fixup, &[quotient, denominator, numerator])
    }

    /// A quotient of halves is never so near a tie that an ulp of `f32` matters, unless it is exactly one.
    fn half_quotient(&mut self, numerator: VReg, denominator: VReg) -> VReg {
        let top = self.b.cast(G::FpExt, Type::F32, numerator);
        let bottom = self.b.cast(G::FpExt, Type::F32, denominator);
        let reciprocal = self.reciprocal(bottom);
        let quotient = self.mul(top, reciprocal);
        let quotient = self.refine(quotient, top, bottom, reciprocal);
        self.b.cast(G::FpTrunc, Type::F16, quotient)
    }

    /// Hardware's own way. It rounds a denormal result once, but its residuals may be denormal and must be kept.
    fn scaled_quotient(&mut self, numerator: VReg, denominator: VReg) -> VReg {
        let (bottom, _) = self.div_scale(numerator, denominator, Side::Denominator);
        let (top, is_scaled) = self.div_scale(numerator, denominator, Side::Numerator);
        let LastStep { error, reciprocal, estimate } = self.last_step(top, bottom);
        let scaling_fma = if self.ty == Type::F32 { Builtin::DivFmasF32 } else { Builtin::DivFmasF64 };
        same_type(&mut self.b, scaling_fma, &[error, reciprocal, estimate, is_scaled])
    }

    /// Dividing the fractions needs no denormals, but would round a denormal result twice. Hardware's way gives that.
    fn quotient_in_any_mode(&mut self, numerator: VReg, denominator: VReg) -> VReg {
        let least_normal = if self.ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let normal = self.on_fractions(numerator, denominator, Self::rounded_quotient);
        let tiny = self.scaled_quotient(numerator, denominator);
        let magnitude = self.b.unary(G::FAbs, tiny);
        let is_tiny = self.compare(Olt, magnitude, least_normal);
        self.b.select(is_tiny, tiny, normal)
    }

    fn rounded_quotient(&mut self, numerator: VReg, denominator: VReg) -> VReg {
        let LastStep { error, reciprocal, estimate } = self.last_step(numerator, denominator);
        self.fma(error, reciprocal, estimate)
    }

    fn approximate_quotient(&mut self, numerator: VReg, denominator: VReg) -> VReg {
        let reciprocal = self.reciprocal(denominator);
        if numerator == self.constant(1.0) { reciprocal } else { self.mul(numerator, reciprocal) }
    }

    /// Refining makes a NaN of an infinity, and of a division by one. The first guess is right for those.
    fn approximate_double_quotient(&mut self, numerator: VReg, denominator: VReg) -> VReg {
        let reciprocal = self.refined_reciprocal(denominator);
        let quotient = self.mul(numerator, reciprocal);
        let refined = self.refine(quotient, numerator, denominator, reciprocal);
        if self.flags.contains(InstFlags::NO_INFS) {
            return refined;
        }
        let guess = self.approximate_quotient(numerator, denominator);
        let has_failed = self.b.fcmp(Uno, refined, refined);
        self.b.select(has_failed, guess, refined)
    }

    /// A reciprocal that is good to the last bit or so.
    fn refined_reciprocal(&mut self, value: VReg) -> VReg {
        let one = self.constant(1.0);
        let mut estimate = self.reciprocal(value);
        let steps = if self.ty == Type::F64 { 2 } else { 1 };
        for _ in 0..steps {
            estimate = self.refine(estimate, one, value, estimate);
        }
        estimate
    }

    /// Divides the operands' fractions, where nothing overflows or is denormal, and subtracts their exponents.
    fn on_fractions(&mut self, numerator: VReg, denominator: VReg, divide: fn(&mut Self, VReg, VReg) -> VReg) -> VReg {
        let [top, top_exponent] = if numerator == self.constant(1.0) {
            [numerator, self.b.int(Type::I32, 0)]
        } else {
            frexp(&mut self.b, numerator)
        };
        let [bottom, bottom_exponent] = frexp(&mut self.b, denominator);
        let quotient = divide(self, top, bottom);
        let exponent = self.b.binary(G::Sub, top_exponent, bottom_exponent);
        self.b.binary(G::FLdexp, quotient, exponent)
    }

    fn last_step(&mut self, numerator: VReg, denominator: VReg) -> LastStep {
        let reciprocal = self.refined_reciprocal(denominator);
        let mut estimate = self.mul(numerator, reciprocal);
        if self.ty == Type::F32 {
            estimate = self.refine(estimate, numerator, denominator, reciprocal);
        }
        let error = self.residual(numerator, denominator, estimate);
        LastStep { error, reciprocal, estimate }
    }

    /// One side, scaled away from the ends of the range; and whether the quotient must be scaled back.
    fn div_scale(&mut self, numerator: VReg, denominator: VReg, side: Side) -> (VReg, VReg) {
        let scaled = self.b.new_vreg(self.ty);
        let flag = self.b.new_vreg(Type::I1);
        let gives_numerator = self.b.int(Type::I1, (side == Side::Numerator).into());
        let callee = Builtin::DivScale.intrinsic().into();
        self.b.inst(
            G::Intrinsic,
            &[
                Operand::def(scaled),
                Operand::def(flag),
                callee,
                numerator.into(),
                denominator.into(),
                gives_numerator.into(),
            ],
        );
        (scaled, flag)
    }
}
