//! C's special cases around the functions of GLSL.std.450, which are undefined outside a domain.
//!
//! Inside it they are as accurate as Vulkan makes them. Each takes scalars.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG10_2, PI};

use comber_codegen::legalize::float_constant;
use comber_mir::FloatPredicate::{Ogt, Olt, Ugt};
use comber_mir::{Builder, G, InstFlags, Type, VReg};
use spirv::GlslStd450Op as Glsl;

use super::format::{Format, Parts};
use crate::info::instructions::BuildSpirv;

/// From here on, `tanh` rounds to one even as a `float`.
const TANH_IS_ONE: f64 = 10.0;

/// A constant where the condition holds, and else the value given.
fn constant_if(b: &mut Builder, condition: VReg, constant: f64, otherwise: VReg) -> VReg {
    let constant = float_constant(b, b.ty(otherwise), constant);
    b.select(condition, constant, otherwise)
}

/// The device's own instruction, marked so that it is left as it is.
fn native(b: &mut Builder, opcode: G, value: VReg) -> VReg {
    Builder { flags: InstFlags::APPROX_FUNC, ..b.without_flags() }.unary(opcode, value)
}

/// A binary logarithm as a whole number and a rest of at most a half, both `float`s. A denormal has one too.
fn split_logarithm(b: &mut Builder, format: Format, parts: Parts) -> [VReg; 2] {
    let one = 2f64.powi(format.precision() as i32 - 1);
    let significand = b.cast(G::UiToFp, Type::F32, parts.significand);
    let middle = float_constant(b, Type::F32, one * std::f64::consts::SQRT_2);
    let is_high = b.fcmp(Ogt, significand, middle);
    let scale = float_constant(b, Type::F32, 1.0 / one);
    let scale = constant_if(b, is_high, 0.5 / one, scale);
    let near_one = b.binary(G::FMul, significand, scale);

    let carry = b.cast(G::ZExt, format.word(), is_high);
    let whole = b.binary_imm(G::Add, parts.exponent, format.precision() - 1);
    let whole = b.binary(G::Add, whole, carry);
    [b.cast(G::SiToFp, Type::F32, whole), native(b, G::FLog2, near_one)]
}

/// A `float` as the format's type.
fn narrowed(b: &mut Builder, format: Format, value: VReg) -> VReg {
    if format.float == Type::F32 { value } else { b.cast(G::FpTrunc, format.float, value) }
}

/// The logarithm that `opcode` names, of a `half` or a `float`.
pub(super) fn logarithm(b: &mut Builder, format: Format, opcode: G, value: VReg) -> VReg {
    let parts = format.unpack(b, value);
    let [whole, rest] = split_logarithm(b, format, parts);
    let mut result = b.binary(G::FAdd, whole, rest);
    if opcode != G::FLog2 {
        let logarithm_of_two = if opcode == G::FLog { LN_2 } else { LOG10_2 };
        let factor = float_constant(b, Type::F32, logarithm_of_two);
        result = b.binary(G::FMul, result, factor);
    }
    let result = narrowed(b, format, result);
    let result = constant_if(b, parts.is_infinite, f64::INFINITY, result);
    let is_nan = b.binary(G::Or, parts.is_nan, parts.is_negative);
    let result = constant_if(b, is_nan, f64::NAN, result);
    constant_if(b, parts.is_zero, f64::NEG_INFINITY, result)
}

/// `asin` or `acos`, which have no value beyond one.
pub(super) fn inverse_sine(b: &mut Builder, op: Glsl, value: VReg) -> VReg {
    let ty = b.ty(value);
    let result = b.spirv_value(op, ty, &[value.into()]);
    let one = float_constant(b, ty, 1.0);
    let size = b.unary(G::FAbs, value);
    let is_outside = b.fcmp(Ugt, size, one);
    constant_if(b, is_outside, f64::NAN, result)
}

/// Vulkan lets `tanh` be a quotient of exponentials, which overflow. Those of a `half` do so early.
pub(super) fn hyperbolic_tangent(b: &mut Builder, format: Format, value: VReg) -> VReg {
    let single = if format.float == Type::F32 { value } else { b.cast(G::FpExt, Type::F32, value) };
    let result = b.spirv_value(Glsl::Tanh, Type::F32, &[single.into()]);
    let [high, low] = [TANH_IS_ONE, -TANH_IS_ONE].map(|bound| float_constant(b, Type::F32, bound));
    let is_high = b.fcmp(Ogt, single, high);
    let is_low = b.fcmp(Olt, single, low);
    let result = constant_if(b, is_high, 1.0, result);
    let result = constant_if(b, is_low, -1.0, result);
    narrowed(b, format, result)
}

/// C's `atan2`, which has a value on the axes and at infinity too.
pub(super) fn angle(b: &mut Builder, format: Format, rise: VReg, run: VReg) -> VReg {
    let y = format.unpack(b, rise);
    let x = format.unpack(b, run);
    let result = b.spirv_value(Glsl::Atan2, format.float, &[rise.into(), run.into()]);

    let is_upright = b.binary(G::Or, y.is_infinite, x.is_zero);
    let result = constant_if(b, is_upright, FRAC_PI_2, result);
    let is_flat = b.binary(G::Or, y.is_zero, x.is_infinite);
    let zero = float_constant(b, format.float, 0.0);
    let flat = constant_if(b, x.is_negative, PI, zero);
    let result = b.select(is_flat, flat, result);
    let is_diagonal = b.binary(G::And, y.is_infinite, x.is_infinite);
    let eighth_turn = float_constant(b, format.float, FRAC_PI_4);
    let diagonal = constant_if(b, x.is_negative, PI - FRAC_PI_4, eighth_turn);
    let result = b.select(is_diagonal, diagonal, result);

    let result = b.binary(G::FCopySign, result, rise);
    let is_nan = b.binary(G::Or, y.is_nan, x.is_nan);
    constant_if(b, is_nan, f64::NAN, result)
}
