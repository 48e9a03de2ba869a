//! Division, square roots and the elementary functions, from the hardware's approximations.
//!
//! Those are good to about 1 ulp for `f32`, but flush denormals whatever the mode; so where denormals count, operands
//! are scaled out of that range and results back into it.

mod divide;
mod exponential;
mod integers;
mod power;
mod root;
mod turns;

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use comber_codegen::legalize::float_constant;
use comber_mir::{Builder, FloatPredicate, G, InstFlags, Type, VReg};

pub(super) use self::integers::{SHORT_DIVIDEND_BITS, integer_reciprocal, short_quotient};
use crate::info::kernel::FloatMode;
use crate::intrinsics::{Builtin, builtin, same_type};

/// Emits an operation on scalars as a sequence, if there is one for its type.
pub(super) fn expand(b: &mut Builder, mode: FloatMode, opcode: G, args: &[VReg]) -> Option<VReg> {
    let ty = b.ty(args[0]);
    let flags = b.flags;
    let math = &mut Math { b: b.without_flags(), ty, flags, keeps_denormals: !mode.f32.are_flushed() };
    Some(match (opcode, ty) {
        (G::FDiv, Type::F32) => math.divide(args[0], args[1], mode.f32),
        (G::FDiv, _) => math.divide(args[0], args[1], mode.f16_f64),
        (G::FpToSi, Type::F16) => builtin(b, Builtin::HalfToShort, Type::I32, args),
        (G::FSqrt, Type::F16) => same_type(b, Builtin::SqrtF16, args),
        (G::FSqrt, Type::F32) => math.sqrt(args[0]),
        (G::FSqrt, _) => math.sqrt_double(args[0]),
        (_, Type::F64) => return None,
        (G::FExp2, Type::F16) => same_type(b, Builtin::Exp2F16, args),
        (G::FLog2, Type::F16) => same_type(b, Builtin::LogF16, args),
        (_, Type::F16) => elementary_of_halves(b, opcode, args)?,
        _ => math.elementary(opcode, args)?,
    })
}

fn elementary_of_halves(b: &mut Builder, opcode: G, args: &[VReg]) -> Option<VReg> {
    let args: Vec<VReg> = args.iter().map(|&arg| b.cast(G::FpExt, Type::F32, arg)).collect();
    // The errors of `f32` vanish in the rounding to `half`, except for the phase of a large angle.
    let flags = if matches!(opcode, G::FSin | G::FCos) { b.flags } else { InstFlags::APPROX_FUNC };
    let result = Math::without_denormals(b, flags).elementary(opcode, &args)?;
    Some(b.cast(G::FpTrunc, Type::F16, result))
}

/// The fraction and the exponent of a `float` or a `double`.
pub(super) fn frexp(b: &mut Builder, value: VReg) -> [VReg; 2] {
    let [fraction, exponent] = match b.ty(value) {
        Type::F64 => [Builtin::FrexpMantF64, Builtin::FrexpExpF64],
        _ => [Builtin::FrexpMantF32, Builtin::FrexpExpF32],
    };
    [same_type(b, fraction, &[value]), builtin(b, exponent, Type::I32, &[value])]
}

/// Emits the steps of one operation.
struct Math<'f, 'a> {
    b: Builder<'f, 'a>,
    /// The type of the operands, and of the constants that it makes.
    ty: Type,
    /// The flags of the operation being expanded. Its steps have none, since they rely on exact results.
    flags: InstFlags,
    /// Whether `f32` denormals count.
    keeps_denormals: bool,
}

impl<'f, 'a> Math<'f, 'a> {
    /// For `f32` operands that are known to be far from the denormals.
    fn without_denormals(b: &'f mut Builder<'_, 'a>, flags: InstFlags) -> Self {
        Math { b: b.without_flags(), ty: Type::F32, flags, keeps_denormals: false }
    }

    fn constant(&mut self, value: f64) -> VReg {
        float_constant(&mut self.b, self.ty, value)
    }

    fn mul(&mut self, left: VReg, right: VReg) -> VReg {
        self.b.binary(G::FMul, left, right)
    }

    fn times(&mut self, value: VReg, factor: f64) -> VReg {
        let factor = self.constant(factor);
        self.mul(value, factor)
    }

    fn fma(&mut self, left: VReg, right: VReg, addend: VReg) -> VReg {
        self.b.ternary(G::Fma, left, right, addend)
    }

    /// `minuend - left * right`, rounded once.
    fn residual(&mut self, minuend: VReg, left: VReg, right: VReg) -> VReg {
        let negated = self.b.unary(G::FNeg, left);
        self.fma(negated, right, minuend)
    }

    fn compare(&mut self, predicate: FloatPredicate, value: VReg, bound: f64) -> VReg {
        let bound = self.constant(bound);
        self.b.fcmp(predicate, value, bound)
    }

    fn choose(&mut self, condition: VReg, if_true: f64, if_false: f64) -> VReg {
        let if_true = self.constant(if_true);
        let if_false = self.constant(if_false);
        self.b.select(condition, if_true, if_false)
    }

    /// `value * 2^exponent` if the condition holds.
    fn scale_if(&mut self, condition: VReg, value: VReg, exponent: i32) -> VReg {
        let exponent = self.b.int(Type::I32, exponent.into());
        let zero = self.b.int(Type::I32, 0);
        let exponent = self.b.select(condition, exponent, zero);
        self.b.binary(G::FLdexp, value, exponent)
    }

    fn reciprocal(&mut self, value: VReg) -> VReg {
        let callee = match self.b.ty(value) {
            Type::F16 => Builtin::RcpF16,
            Type::F32 => Builtin::RcpF32,
            _ => Builtin::RcpF64,
        };
        same_type(&mut self.b, callee, &[value])
    }

    /// One step of Newton's iteration towards `numerator / denominator`.
    fn refine(&mut self, estimate: VReg, numerator: VReg, denominator: VReg, reciprocal: VReg) -> VReg {
        let error = self.residual(numerator, denominator, estimate);
        self.fma(error, reciprocal, estimate)
    }

    fn elementary(&mut self, opcode: G, args: &[VReg]) -> Option<VReg> {
        Some(match opcode {
            G::FExp2 => self.exp2(args[0]),
            G::FExp => self.exp(args[0], LOG2_E),
            G::FExp10 => self.exp(args[0], LOG2_10),
            G::FLog2 => self.log(args[0], 1.0),
            G::FLog => self.log(args[0], LN_2),
            G::FLog10 => self.log(args[0], LOG10_2),
            G::FSin | G::FCos => {
                let turns = self.turns(args[0]);
                let callee = if opcode == G::FSin { Builtin::SinF32 } else { Builtin::CosF32 };
                same_type(&mut self.b, callee, &[turns])
            }
            G::FPow => self.pow(args[0], args[1]),
            _ => return None,
        })
    }
}
