//! Division, square roots and the elementary functions, from the hardware's approximations.
//!
//! Those are good to about 1 ulp for `f32`, but flush denormals whatever the mode; so where denormals count, operands
//! are scaled out of that range and results back into it.

mod divide;
mod power;
mod turns;

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use comber_amdgpu_mc::{Opcode, op};
use comber_codegen::legalize::float_constant;
use comber_mir::FloatPredicate::{Ogt, Olt};
use comber_mir::{Builder, FloatPredicate, G, InstFlags, Operand, Type, VReg};

use super::{builtin, call, machine};
use crate::info::kernel::FloatMode;
use crate::intrinsics::{Builtin, Callee};

/// LLVM's float classes of both zeros and positive infinity: where a square root is its operand.
const ZERO_OR_INFINITY: i64 = 0x260;

pub(super) fn expand(b: &mut Builder, mode: FloatMode, opcode: G, args: &[VReg]) -> Option<VReg> {
    let ty = b.ty(args[0]);
    let flags = b.flags;
    let math = &mut Math { b: b.without_flags(), ty, flags, denormals: !mode.f32.are_flushed() };
    Some(match (opcode, ty) {
        (G::FDiv, Type::F32) => math.divide(args[0], args[1], mode.f32),
        (G::FDiv, _) => math.divide(args[0], args[1], mode.f16_f64),
        (G::FpToSi, Type::F16) => call(b, Callee::Machine(op::V_CVT_I16_F16_e64), Type::I32, args),
        (G::FSqrt, Type::F16) => machine(b, op::V_SQRT_F16_e64, args),
        (G::FSqrt, Type::F32) => math.sqrt(args[0]),
        (G::FSqrt, _) => math.sqrt_double(args[0]),
        (_, Type::F64) => return None,
        (G::FExp2, Type::F16) => machine(b, op::V_EXP_F16_e64, args),
        (G::FLog2, Type::F16) => machine(b, op::V_LOG_F16_e64, args),
        (_, Type::F16) => {
            let args: Vec<VReg> = args.iter().map(|&arg| b.cast(G::FpExt, Type::F32, arg)).collect();
            // The errors of `f32` vanish in the rounding to `half`, except for the phase of a large angle.
            let flags = if matches!(opcode, G::FSin | G::FCos) { flags } else { InstFlags::APPROX_FUNC };
            let math = &mut Math { b: b.without_flags(), ty: Type::F32, flags, denormals: false };
            let result = math.elementary(opcode, &args)?;
            b.cast(G::FpTrunc, ty, result)
        }
        _ => math.elementary(opcode, args)?,
    })
}

pub(super) fn frexp(b: &mut Builder, value: VReg) -> [VReg; 2] {
    let [fraction, exponent] = match b.ty(value) {
        Type::F64 => [op::V_FREXP_MANT_F64_e64, op::V_FREXP_EXP_I32_F64_e64],
        _ => [op::V_FREXP_MANT_F32_e64, op::V_FREXP_EXP_I32_F32_e64],
    };
    [machine(b, fraction, &[value]), call(b, Callee::Machine(exponent), Type::I32, &[value])]
}

pub(super) const SHORT_DIVIDEND_BITS: u32 = 20;

/// Truncates `(dividend + 1/2) / divisor`. That is at least `1/2 / divisor` away from any integer, and the relative
/// error of `2^-22` moves a short dividend's less far.
pub(super) fn short_quotient(b: &mut Builder, dividend: VReg, divisor: VReg) -> VReg {
    let math = &mut Math { b: b.without_flags(), ty: Type::F32, flags: InstFlags::empty(), denormals: false };
    let [dividend, divisor] = [dividend, divisor].map(|value| math.b.cast(G::UiToFp, Type::F32, value));
    let (half, reciprocal) = (math.constant(0.5), machine(&mut math.b, op::V_RCP_IFLAG_F32_e64, &[divisor]));
    let centred = math.b.binary(G::FAdd, dividend, half);
    let quotient = math.b.binary(G::FMul, centred, reciprocal);
    to_word(math, quotient)
}

fn to_word(math: &mut Math, value: VReg) -> VReg {
    let word = math.b.cast(G::FpToUiSat, Type::I32, value);
    builtin(&mut math.b, Builtin::PreferScalar, Type::I32, &[word])
}

/// The scale is a little under `2^width`, so that the errors of the conversion and the reciprocal cannot carry the
/// estimate past the true value.
pub(super) fn integer_reciprocal(b: &mut Builder, divisor: VReg) -> VReg {
    let (ty, word) = (b.ty(divisor), 2f64.powi(32));
    let math = &mut Math { b: b.without_flags(), ty: Type::F32, flags: InstFlags::empty(), denormals: false };
    if ty == Type::I32 {
        let divisor = math.b.cast(G::UiToFp, Type::F32, divisor);
        let reciprocal = machine(&mut math.b, op::V_RCP_IFLAG_F32_e64, &[divisor]);
        let scaled = math.times(reciprocal, word * (1.0 - 2f64.powi(-23)));
        return to_word(math, scaled);
    }
    let [low, high] = [0, 32].map(|offset| {
        let half = math.b.value(G::Extract, Type::I32, &[divisor.into(), Operand::Imm(offset)]);
        math.b.cast(G::UiToFp, Type::F32, half)
    });
    let [up, down] = [word, -word].map(|value| math.constant(value));
    let divisor = math.fma(high, up, low);
    let reciprocal = math.reciprocal(divisor);
    let scaled = math.times(reciprocal, word * word * (1.0 - 2f64.powi(-22)));
    let high = math.times(scaled, 1.0 / word);
    let high = math.b.unary(G::FTrunc, high);
    let words = [math.fma(high, down, scaled), high].map(|value| to_word(math, value).into());
    math.b.value(G::Merge, ty, &words)
}

struct Math<'f, 'a> {
    b: Builder<'f, 'a>,
    ty: Type,
    /// Those of the operation being expanded. Its steps have none, since they rely on exact results.
    flags: InstFlags,
    /// Whether `f32` denormals count.
    denormals: bool,
}

impl Math<'_, '_> {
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
        let [if_true, if_false] = [if_true, if_false].map(|value| self.constant(value));
        self.b.select(condition, if_true, if_false)
    }

    /// `value * 2^exponent` if the condition holds.
    fn scale_if(&mut self, condition: VReg, value: VReg, exponent: i64) -> VReg {
        let [exponent, zero] = [exponent, 0].map(|value| self.b.int(Type::I32, value));
        let exponent = self.b.select(condition, exponent, zero);
        self.b.binary(G::FLdexp, value, exponent)
    }

    fn by_type(&mut self, opcodes: [Opcode; 3], args: &[VReg]) -> VReg {
        let column = self.b.ty(args[0]).bits().ilog2() - 4;
        machine(&mut self.b, opcodes[column as usize], args)
    }

    fn reciprocal(&mut self, value: VReg) -> VReg {
        self.by_type([op::V_RCP_F16_e64, op::V_RCP_F32_e64, op::V_RCP_F64_e64], &[value])
    }

    /// One step of Newton's iteration towards `numerator / denominator`.
    fn refine(&mut self, estimate: VReg, numerator: VReg, denominator: VReg, reciprocal: VReg) -> VReg {
        let error = self.residual(numerator, denominator, estimate);
        self.fma(error, reciprocal, estimate)
    }

    fn sqrt(&mut self, value: VReg) -> VReg {
        let is_approximate = self.flags.intersects(InstFlags::APPROX_FUNC | InstFlags::ERROR_1_ULP);
        if is_approximate && (!self.denormals || self.flags.contains(InstFlags::APPROX_FUNC)) {
            return machine(&mut self.b, op::V_SQRT_F32_e64, &[value]);
        }
        let is_small = self.compare(Olt, value, 2f64.powi(-64));
        let scaled = self.scale_if(is_small, value, 64);
        let estimate = machine(&mut self.b, op::V_SQRT_F32_e64, &[scaled]);
        let mut root = estimate;
        // The true root is past the midpoint to a neighbour just when the operand is past their product.
        for (step, predicate) in [(-1, FloatPredicate::Ole), (1, Ogt)].into_iter().filter(|_| !is_approximate) {
            let bits = self.b.bitcast(Type::I32, estimate);
            let neighbour = self.b.binary_imm(G::Add, bits, step);
            let neighbour = self.b.bitcast(Type::F32, neighbour);
            let residual = self.residual(scaled, neighbour, estimate);
            let is_nearer = self.compare(predicate, residual, 0.0);
            root = self.b.select(is_nearer, neighbour, root);
        }
        let root = self.scale_if(is_small, root, -32);
        if is_approximate { root } else { self.unless_zero_or_infinite(scaled, root) }
    }

    /// Goldschmidt's iteration on the root and half its reciprocal, then two of Newton's.
    fn sqrt_double(&mut self, value: VReg) -> VReg {
        let (is_small, one_half) = (self.compare(Olt, value, 2f64.powi(-767)), self.constant(0.5));
        let scaled = self.scale_if(is_small, value, 256);
        let inverse = machine(&mut self.b, op::V_RSQ_F64_e64, &[scaled]);
        let (root, half_inverse) = (self.mul(scaled, inverse), self.mul(inverse, one_half));
        let error = self.residual(one_half, half_inverse, root);
        let [root, half_inverse] = [root, half_inverse].map(|estimate| self.fma(estimate, error, estimate));
        let root = (0..2).fold(root, |root, _| self.refine(root, scaled, root, half_inverse));
        let root = self.scale_if(is_small, root, -128);
        self.unless_zero_or_infinite(scaled, root)
    }

    fn unless_zero_or_infinite(&mut self, value: VReg, root: VReg) -> VReg {
        let is_fixed = self.b.value(G::IsFpClass, Type::I1, &[value.into(), ZERO_OR_INFINITY.into()]);
        self.b.select(is_fixed, value, root)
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
                machine(&mut self.b, if opcode == G::FSin { op::V_SIN_F32_e64 } else { op::V_COS_F32_e64 }, &[turns])
            }
            G::FPow => self.pow(args[0], args[1]),
            _ => return None,
        })
    }

    fn exp2(&mut self, value: VReg) -> VReg {
        if !self.denormals {
            return machine(&mut self.b, op::V_EXP_F32_e64, &[value]);
        }
        let is_small = self.compare(Olt, value, f64::from(f32::MIN_EXP - 1));
        let bias = self.choose(is_small, 64.0, 0.0);
        let biased = self.b.binary(G::FAdd, value, bias);
        let power = machine(&mut self.b, op::V_EXP_F32_e64, &[biased]);
        self.scale_if(is_small, power, -64)
    }

    /// `value * factor` as an unevaluated sum that has twice the precision.
    fn double_product(&mut self, value: VReg, factor: f64) -> [VReg; 2] {
        let [head, tail] = [factor, factor - f64::from(factor as f32)].map(|part| self.constant(part));
        let product = self.mul(value, head);
        let negated = self.b.unary(G::FNeg, product);
        let error = self.fma(value, head, negated);
        [product, self.fma(value, tail, error)]
    }

    /// Two to the power of `head + tail`, where `tail` is what rounding to `head` lost.
    fn exp2_of_sum(&mut self, head: VReg, tail: VReg) -> VReg {
        let whole = self.b.unary(G::FRint, head);
        let fraction = self.b.binary(G::FSub, head, whole);
        let fraction = self.b.binary(G::FAdd, fraction, tail);
        let power = machine(&mut self.b, op::V_EXP_F32_e64, &[fraction]);
        let exponent = self.b.cast(G::FpToSiSat, Type::I32, whole);
        self.b.binary(G::FLdexp, power, exponent)
    }

    /// A power of the base whose binary logarithm is `log2_base`.
    fn exp(&mut self, value: VReg, log2_base: f64) -> VReg {
        if self.flags.contains(InstFlags::APPROX_FUNC) {
            let exponent = self.times(value, log2_base);
            return self.exp2(exponent);
        }
        let [head, tail] = self.double_product(value, log2_base);
        let mut result = self.exp2_of_sum(head, tail);
        // Well past both ends of the range, where the fraction no longer means anything.
        for (predicate, exponent, limit) in [(Olt, -160.0, 0.0), (Ogt, 130.0, f64::INFINITY)] {
            let (is_past, limit) = (self.compare(predicate, value, exponent / log2_base), self.constant(limit));
            result = self.b.select(is_past, limit, result);
        }
        result
    }

    /// The logarithm to the base in which that of two is `log_2`.
    fn log(&mut self, value: VReg, log_2: f64) -> VReg {
        let is_small = self.denormals.then(|| self.compare(Olt, value, f32::MIN_POSITIVE.into()));
        let scaled = is_small.map_or(value, |is_small| self.scale_if(is_small, value, 32));
        let binary = machine(&mut self.b, op::V_LOG_F32_e64, &[scaled]);
        let result = if log_2 == 1.0 {
            binary
        } else if self.flags.contains(InstFlags::APPROX_FUNC) {
            self.times(binary, log_2)
        } else {
            let [head, tail] = self.double_product(binary, log_2);
            let (sum, magnitude) = (self.b.binary(G::FAdd, head, tail), self.b.unary(G::FAbs, binary));
            let is_finite = self.compare(Olt, magnitude, f64::INFINITY);
            self.b.select(is_finite, sum, binary)
        };
        is_small.map_or(result, |is_small| {
            let bias = self.choose(is_small, 32.0 * log_2, 0.0);
            self.b.binary(G::FSub, result, bias)
        })
    }
}
