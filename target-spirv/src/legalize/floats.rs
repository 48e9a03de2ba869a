//! The operations on floats that are no instruction of OpenCL.std or GLSL.std.450.

use std::f64::consts::{LOG2_10, LOG10_2};

use comber_codegen::legalize::{expand, float_constant};
use comber_mir::FloatPredicate::{self, Oeq, Oge, Ole, Ord, Ule, Uno};
use comber_mir::IntPredicate::{Ne, Slt, Ult};
use comber_mir::{Builder, Composite, FrameObject, G, InstFlags, MemFlags, MemOperand, Type, VReg};
use spirv::{GlslStd450Op as Glsl, Op, OpenclStd100Op as Cl};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::instructions::BuildSpirv;
use crate::types::space;

impl Legalizer<'_, '_, '_> {
    pub(super) fn expand_float(&mut self, op: &Operation) -> Option<Outcome> {
        use G::*;
        let (ty, is_shader, b) = (op.ty, self.cx.target.is_shader, &mut self.b);
        let value = match (op.opcode, &op.args[..]) {
            (FCmp, &[left, right]) => compare(b, b[op.inst].float_predicate()?, [left, right], is_shader)?,
            (IsFpClass, &[value]) => has_class(b, value, b[op.inst].imm_arg(1) as u32),
            (FMinimum | FMaximum, &[left, right]) => extremum(b, op.opcode == FMinimum, left, right),
            (FMinNum | FMaxNum, &[left, right]) if may_tie_zeros(b, op) => {
                ordered_extremum(b, op.opcode, b[op.inst].flags, [left, right])
            }
            // Out of range the result is poison, but quantisers count on the low bits of a word.
            (FpToUi | FpToSi, &[value]) if (2..=16).contains(&ty.element_bits()) => {
                let word = b.cast(FpToSiSat, ty.with_element(Type::I32), value);
                b.cast(Trunc, ty, word)
            }
            (FCanonicalize, &[value]) => scaled(b, value, 1.0),
            (FpToUiSat | FpToSiSat, &[value]) => saturate(b, op.opcode == FpToSiSat, value, ty),
            (FLdexp | FPowI, &[value, exponent]) if b.ty(exponent).element() != Type::I32 => {
                let exponent = clamp_to_word(b, exponent);
                b.binary(op.opcode, value, exponent)
            }
            (FFrexp, &[value]) => return Some(self.frexp(op, value)),
            _ if !is_shader => return None,
            (FCopySign, &[magnitude, sign]) => copy_sign(b, magnitude, sign),
            (FRound, &[value]) => round_away(b, value),
            (FExp10, &[value]) => {
                let exponent = scaled(b, value, LOG2_10);
                b.unary(FExp2, exponent)
            }
            (FLog10, &[value]) => {
                let logarithm = b.unary(FLog2, value);
                scaled(b, logarithm, LOG10_2)
            }
            (FPowI, &[base, exponent]) => integer_power(b, base, exponent),
            (FPow, &[base, exponent]) if b.def_if(base, FAbs).is_none() => {
                let exponent = whole_number(b, exponent)?;
                integer_power(b, base, exponent)
            }
            _ => return None,
        };
        Some(value.into())
    }

    fn frexp(&mut self, op: &Operation, value: VReg) -> Outcome {
        let (ty, word, b) = (op.ty, op.ty.with_element(Type::I32), &mut self.b);
        let table = &mut self.cx.info.types;
        let [fraction, exponent] = if self.cx.target.is_shader {
            let pair = table.intern(Composite::Struct { fields: vec![ty, word], packed: false });
            let pair = b.spirv_value(Glsl::FrexpStruct, pair, &[value.into()]);
            [(ty, 0i64), (word, 1)].map(|(ty, index)| b.value(G::ExtractValue, ty, &[pair.into(), index.into()]))
        } else {
            let (size, align) = (table.size_of(word) as u32, table.align_of(word));
            let object = b.add_frame_object(FrameObject { ty: word, size, align });
            let address = b.value(G::FrameIndex, self.cx.info.layout.pointer(space::FUNCTION), &[object.into()]);
            let fraction = b.spirv_value(Cl::frexp, ty, &[value.into(), address.into()]);
            [fraction, b.load(word, address, MemOperand::new(MemFlags::LOAD, space::FUNCTION, word.bits() / 8, align))]
        };
        let wanted = b[op.inst].results().nth(1).map_or(word, |result| b.ty(result));
        Outcome::Replaced(Regs::from_slice(&[fraction, b.resize(G::SExt, wanted, exponent)]))
    }
}

fn scaled(b: &mut Builder, value: VReg, factor: f64) -> VReg {
    let factor = float_constant(b, b.ty(value), factor);
    b.binary(G::FMul, value, factor)
}

fn bits_of(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    b.bitcast(ty.with_element(Type::int(ty.element_bits())), value)
}

fn clamp_to_word(b: &mut Builder, mut exponent: VReg) -> VReg {
    let ty = b.ty(exponent);
    if ty.element_bits() > 32 {
        exponent = b.binary_imm(G::SMin, exponent, i32::MAX.into());
        exponent = b.binary_imm(G::SMax, exponent, i32::MIN.into());
    }
    b.resize(G::SExt, ty.with_element(Type::I32), exponent)
}

fn compare(b: &mut Builder, predicate: FloatPredicate, operands: [VReg; 2], is_shader: bool) -> Option<VReg> {
    let ty = b.ty(operands[0]).with_element(Type::I1);
    match predicate {
        FloatPredicate::False => Some(b.int(ty, 0)),
        FloatPredicate::True => Some(b.int(ty, 1)),
        Ord | Uno if is_shader => {
            let [left, right] = operands.map(|operand| b.spirv_value(Op::IsNan, ty, &[operand.into()]));
            let either = b.binary(G::Or, left, right);
            Some(if predicate == Uno { either } else { b.binary_imm(G::Xor, either, 1) })
        }
        _ => None,
    }
}

/// Each of LLVM's classes is a range of bit patterns. The two of NaNs do not depend on the sign.
fn has_class(b: &mut Builder, value: VReg, classes: u32) -> VReg {
    let (ty, bits) = (b.ty(value), bits_of(b, value));
    let fraction_bits = [10, 23, 52][ty.element_bits().ilog2() as usize - 4];
    let (sign, normal) = (1u128 << (ty.element_bits() - 1), 1u128 << fraction_bits);
    let (infinity, quiet) = (sign - normal, sign - normal / 2);
    let ascending = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
    let negative = ascending.iter().rev().map(|range| range.start + sign..range.end + sign);
    let ranges = [infinity + 1..quiet, quiet..sign].into_iter().chain(negative).chain(ascending.clone());
    let (int, mut holds) = (b.ty(bits), None);
    let no_sign = b.bits(int, sign - 1);
    let magnitude = b.binary(G::And, bits, no_sign);
    for (class, range) in ranges.enumerate().filter(|(class, _)| classes >> class & 1 == 1) {
        let [start, len] = [range.start, range.end - range.start].map(|number| b.bits(int, number));
        let distance = b.binary(G::Sub, if class < 2 { magnitude } else { bits }, start);
        let is_within = b.icmp(Ult, distance, len);
        holds = Some(holds.map_or(is_within, |others| b.binary(G::Or, others, is_within)));
    }
    holds.unwrap_or_else(|| b.int(ty.with_element(Type::I1), 0))
}

/// Whether a minimum or a maximum may have to choose between zeros, which neither OpenCL nor Vulkan puts in order.
fn may_tie_zeros(b: &Builder, op: &Operation) -> bool {
    let magnitude_mask = op.ty.element_mask() >> 1;
    let may_be_zero = |&arg: &VReg| b.bits_of(arg).is_none_or(|bits| bits & magnitude_mask == 0);
    !b[op.inst].flags.contains(InstFlags::NO_SIGNED_ZEROS) && op.args.iter().all(may_be_zero)
}

/// `FMinNum` or `FMaxNum` with -0 below +0.
fn ordered_extremum(b: &mut Builder, opcode: G, flags: InstFlags, [left, right]: [VReg; 2]) -> VReg {
    let flags = flags | InstFlags::NO_SIGNED_ZEROS;
    let plain = Builder { flags, ..b.without_flags() }.binary(opcode, left, right);
    let left_bits = bits_of(b, left);
    let is_left_negative = b.icmp_imm(Slt, left_bits, 0);
    let by_sign = if opcode == G::FMinNum {
        b.select(is_left_negative, left, right)
    } else {
        b.select(is_left_negative, right, left)
    };
    let is_tied = b.fcmp(Oeq, left, right);
    b.select(is_tied, by_sign, plain)
}

/// A NaN wins.
fn extremum(b: &mut Builder, is_minimum: bool, left: VReg, right: VReg) -> VReg {
    let ordered = b.binary(if is_minimum { G::FMinNum } else { G::FMaxNum }, left, right);
    let is_unordered = b.fcmp(Uno, left, right);
    let nan = float_constant(b, b.ty(left), f64::NAN);
    b.select(is_unordered, nan, ordered)
}

fn saturate(b: &mut Builder, is_signed: bool, value: VReg, to: Type) -> VReg {
    let (from, most) = (b.ty(value), to.element_mask() >> u32::from(is_signed));
    let above = 2f64.powi(to.element_bits() as i32 - i32::from(is_signed));
    let [above, below] = [above, if is_signed { -above } else { 0.0 }].map(|bound| float_constant(b, from, bound));
    let [most, least, zero] = [most, !most, 0].map(|limit| b.bits(to, limit));
    let at_least_a_word = to.with_element(Type::int(to.element_bits().max(32)));
    let converted = b.cast(if is_signed { G::FpToSi } else { G::FpToUi }, at_least_a_word, value);
    let converted = b.resize(G::ZExt, to, converted);
    let (is_high, is_low) = (b.fcmp(Oge, value, above), b.fcmp(if is_signed { Ole } else { Ule }, value, below));
    let capped = b.select(is_high, most, converted);
    let clamped = b.select(is_low, least, capped);
    if !is_signed {
        return clamped;
    }
    let is_nan = b.fcmp(Uno, value, value);
    b.select(is_nan, zero, clamped)
}

fn copy_sign(b: &mut Builder, magnitude: VReg, sign: VReg) -> VReg {
    let (ty, [magnitude, sign]) = (b.ty(magnitude), [magnitude, sign].map(|value| bits_of(b, value)));
    let sign_bit = -1 << (ty.element_bits() - 1);
    let both = expand::copy_sign_bit(b, magnitude, sign, sign_bit);
    b.bitcast(ty, both)
}

/// GLSL's `Round` may take a tie either way.
fn round_away(b: &mut Builder, value: VReg) -> VReg {
    let (ty, magnitude) = (b.ty(value), b.unary(G::FAbs, value));
    let [half, one] = [0.5, 1.0].map(|number| float_constant(b, ty, number));
    let below = b.unary(G::FTrunc, magnitude);
    let (fraction, above) = (b.binary(G::FSub, magnitude, below), b.binary(G::FAdd, below, one));
    let goes_up = b.fcmp(Oge, fraction, half);
    let rounded = b.select(goes_up, above, below);
    b.binary(G::FCopySign, rounded, value)
}

/// A constant without a fraction, as an integer.
fn whole_number(b: &mut Builder, value: VReg) -> Option<VReg> {
    let (ty, bits) = (b.ty(value), b.bits_of(value)?);
    let number = match ty.element() {
        Type::F16 => half::f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => return None,
    };
    (f64::from(number as i32) == number).then(|| b.int(ty.with_element(Type::I32), number as i64))
}

/// GLSL's `Pow` takes no negative base, and nothing to the power of zero.
fn integer_power(b: &mut Builder, base: VReg, exponent: VReg) -> VReg {
    let ty = b.ty(base);
    let (magnitude, float) = (b.unary(G::FAbs, base), b.cast(G::SiToFp, ty, exponent));
    let (power, bits) = (b.binary(G::FPow, magnitude, float), bits_of(b, base));
    let (is_odd, is_negative) = (b.cast(G::Trunc, ty.with_element(Type::I1), exponent), b.icmp_imm(Slt, bits, 0));
    let (flips, negated) = (b.binary(G::And, is_odd, is_negative), b.unary(G::FNeg, power));
    let signed = b.select(flips, negated, power);
    let (has_factors, one) = (b.icmp_imm(Ne, exponent, 0), float_constant(b, ty, 1.0));
    b.select(has_factors, signed, one)
}
