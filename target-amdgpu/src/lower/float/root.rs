//! Square roots.

use comber_mir::FloatPredicate::{Ogt, Ole, Olt};
use comber_mir::{G, InstFlags, Type, VReg};

use super::Math;
use crate::intrinsics::{Builtin, same_type};

/// LLVM's float classes of both zeros and positive infinity: where a square root is its operand.
const ZERO_OR_INFINITY: i64 = 0x260;
/// A `float` below two to the minus this has its exponent raised by this, so that no residual is denormal.
const FLOAT_SCALE: i32 = 64;
/// A `double` below two to this power has its exponent raised by [`DOUBLE_SCALE`].
const SMALL_DOUBLE_EXPONENT: i32 = -767;
const DOUBLE_SCALE: i32 = 256;
const NEWTON_STEPS: u32 = 2;

impl Math<'_, '_> {
    pub(super) fn sqrt(&mut self, value: VReg) -> VReg {
        let may_err = self.flags.contains(InstFlags::ERROR_1_ULP);
        if self.flags.contains(InstFlags::APPROX_FUNC) || (may_err && !self.keeps_denormals) {
            return same_type(&mut self.b, Builtin::SqrtF32, &[value]);
        }
        let is_small = self.compare(Olt, value, 2f64.powi(-FLOAT_SCALE));
        let scaled = self.scale_if(is_small, value, FLOAT_SCALE);
        let estimate = same_type(&mut self.b, Builtin::SqrtF32, &[scaled]);
        if may_err {
            return self.scale_if(is_small, estimate, -FLOAT_SCALE / 2);
        }
        let root = self.nearest_root(scaled, estimate);
        let root = self.scale_if(is_small, root, -FLOAT_SCALE / 2);
        self.unless_zero_or_infinite(scaled, root)
    }

    /// Chooses among an estimate and its two neighbours. The true root is past the midpoint to a neighbour just when
    /// the operand is past their product.
    fn nearest_root(&mut self, value: VReg, estimate: VReg) -> VReg {
        let mut root = estimate;
        for (step, predicate) in [(-1, Ole), (1, Ogt)] {
            let bits = self.b.bitcast(Type::I32, estimate);
            let neighbour = self.b.binary_imm(G::Add, bits, step);
            let neighbour = self.b.bitcast(Type::F32, neighbour);
            let residual = self.residual(value, neighbour, estimate);
            let is_nearer = self.compare(predicate, residual, 0.0);
            root = self.b.select(is_nearer, neighbour, root);
        }
        root
    }

    /// One step of Goldschmidt's iteration on the root and half its reciprocal, and then some of Newton's.
    pub(super) fn sqrt_double(&mut self, value: VReg) -> VReg {
        let is_small = self.compare(Olt, value, 2f64.powi(SMALL_DOUBLE_EXPONENT));
        let one_half = self.constant(0.5);
        let scaled = self.scale_if(is_small, value, DOUBLE_SCALE);
        let inverse = same_type(&mut self.b, Builtin::RsqF64, &[scaled]);
        let root = self.mul(scaled, inverse);
        let half_inverse = self.mul(inverse, one_half);
        let error = self.residual(one_half, half_inverse, root);
        let mut root = self.fma(root, error, root);
        let half_inverse = self.fma(half_inverse, error, half_inverse);
        for _ in 0..NEWTON_STEPS {
            root = self.refine(root, scaled, root, half_inverse);
        }
        let root = self.scale_if(is_small, root, -DOUBLE_SCALE / 2);
        self.unless_zero_or_infinite(scaled, root)
    }

    fn unless_zero_or_infinite(&mut self, value: VReg, root: VReg) -> VReg {
        let is_fixed = self.b.value(G::IsFpClass, Type::I1, &[value.into(), ZERO_OR_INFINITY.into()]);
        self.b.select(is_fixed, value, root)
    }
}
