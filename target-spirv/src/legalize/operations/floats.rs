//! The operations on floats that are no instruction of OpenCL.std or GLSL.std.450.

use std::f64::consts::{LOG2_10, LOG10_2};

use comber_codegen::legalize::{expand, float_constant};
use comber_mir::FloatPredicate::{self, Oeq, Oge, Ole, Ord, Ule, Uno};
use comber_mir::IntPredicate::{Ne, Slt, Ult};
use comber_mir::{Builder, Composite, FrameObject, G, InstFlags, MemFlags, MemOperand, Operand, Type, VReg};
use spirv::{GlslStd450Op as Glsl, Op, OpenclStd100Op as Cl};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::info::instructions::BuildSpirv;
use crate::info::space;
use crate::info::triple::Target;
use crate::info::types::{WORD_BITS, as_int, fraction_bits};

impl Legalizer<'_, '_, '_> {
    /// `None` if the operation needs no expansion.
    pub(super) fn expand_float(&mut self, op: &Operation) -> Option<Outcome> {
        use G::*;
        let ty = op.ty;
        let target = self.cx.target;
        let b = &mut self.b;
        let value = match (op.opcode, &op.args[..]) {
            (FCmp, &[left, right]) => compare(b, target, b[op.inst].float_predicate()?, [left, right])?,
            (IsFpClass, &[value]) => has_class(b, value, b[op.inst].imm_arg(1) as u32),
            (FMinimum | FMaximum, &[left, right]) => extremum(b, op.opcode, left, right),
            (FMinNum | FMaxNum, &[left, right]) if may_tie_zeros(b, op) => {
                ordered_extremum(b, op.opcode, b[op.inst].flags, [left, right])
            }
            // Out of range the result is poison, but quantisers count on the low bits of a word.
            (FpToUi | FpToSi, &[value]) if (2..=16).contains(&ty.element_bits()) => {
                let word = b.cast(FpToSiSat, ty.with_element(Type::I32), value);
                b.cast(Trunc, ty, word)
            }
            (FCanonicalize, &[value]) => scaled(b, value, 1.0),
            (FpToUiSat | FpToSiSat, &[value]) => saturate(b, op.opcode, value, ty),
            (FLdexp | FPowI, &[value, exponent]) if b.ty(exponent).element() != Type::I32 => {
                let exponent = clamp_to_word(b, exponent);
                b.binary(op.opcode, value, exponent)
            }
            (FFrexp, &[value]) => return Some(self.frexp(op, value)),
            _ if !target.is_shader => return None,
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
        let word = op.ty.with_element(Type::I32);
        let [fraction, exponent] =
            if self.cx.target.is_shader { self.frexp_in_struct(value, word) } else { self.frexp_on_stack(value, word) };
        let wanted = self.b[op.inst].results().nth(1).map_or(word, |result| self.b.ty(result));
        let exponent = self.b.resize(G::SExt, wanted, exponent);
        Outcome::Replaced(Regs::from_slice(&[fraction, exponent]))
    }

    /// GLSL returns the fraction and the exponent as a struct.
    fn frexp_in_struct(&mut self, value: VReg, word: Type) -> [VReg; 2] {
        let b = &mut self.b;
        let ty = b.ty(value);
        let pair_type = self.cx.info.types.intern(Composite::Struct { fields: vec![ty, word], packed: false });
        let pair = b.spirv_value(Glsl::FrexpStruct, pair_type, &[value.into()]);
        let fraction = b.value(G::ExtractValue, ty, &[pair.into(), Operand::Imm(0)]);
        let exponent = b.value(G::ExtractValue, word, &[pair.into(), Operand::Imm(1)]);
        [fraction, exponent]
    }

    /// OpenCL returns the fraction, and stores the exponent.
    fn frexp_on_stack(&mut self, value: VReg, word: Type) -> [VReg; 2] {
        let b = &mut self.b;
        let info = &self.cx.info;
        let align = info.types.align_of(word);
        let object = b.add_frame_object(FrameObject { ty: word, size: info.types.size_of(word) as u32, align });
        let address = b.value(G::FrameIndex, info.layout.pointer(space::FUNCTION), &[object.into()]);
        let fraction = b.spirv_value(Cl::frexp, b.ty(value), &[value.into(), address.into()]);
        let mem = MemOperand::new(MemFlags::LOAD, space::FUNCTION, word.bits() / 8, align);
        [fraction, b.load(word, address, mem)]
    }
}

fn scaled(b: &mut Builder, value: VReg, factor: f64) -> VReg {
    let factor = float_constant(b, b.ty(value), factor);
    b.binary(G::FMul, value, factor)
}

fn bits_of(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    b.bitcast(as_int(ty), value)
}

fn clamp_to_word(b: &mut Builder, mut exponent: VReg) -> VReg {
    let ty = b.ty(exponent);
    if ty.element_bits() > WORD_BITS {
        exponent = b.binary_imm(G::SMin, exponent, i32::MAX.into());
        exponent = b.binary_imm(G::SMax, exponent, i32::MIN.into());
    }
    b.resize(G::SExt, ty.with_element(Type::I32), exponent)
}

fn compare(b: &mut Builder, target: Target, predicate: FloatPredicate, operands: [VReg; 2]) -> Option<VReg> {
    let ty = b.ty(operands[0]).with_element(Type::I1);
    match predicate {
        FloatPredicate::False => Some(b.int(ty, 0)),
        FloatPredicate::True => Some(b.int(ty, 1)),
        Ord | Uno if target.is_shader => {
            let [left, right] = operands.map(|operand| b.spirv_value(Op::IsNan, ty, &[operand.into()]));
            let either = b.binary(G::Or, left, right);
            Some(if predicate == Uno { either } else { b.binary_imm(G::Xor, either, 1) })
        }
        _ => None,
    }
}

/// Whether a float is in one of the classes for which LLVM's mask has a bit. Each class is a range of bit patterns.
fn has_class(b: &mut Builder, value: VReg, classes: u32) -> VReg {
    /// The first classes are those of NaNs, which do not depend on the sign.
    const NAN_CLASSES: usize = 2;
    let ty = b.ty(value);
    let int = as_int(ty);
    let sign = 1u128 << (ty.element_bits() - 1);
    let normal = 1u128 << fraction_bits(ty.element_bits());
    let infinity = sign - normal;
    let quiet = sign - normal / 2;
    let nans = [infinity + 1..quiet, quiet..sign];
    let positive = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
    let negative = positive.iter().rev().map(|range| range.start + sign..range.end + sign);
    let ranges = nans.into_iter().chain(negative).chain(positive.clone());

    let bits = bits_of(b, value);
    let no_sign = b.bits(int, sign - 1);
    let magnitude = b.binary(G::And, bits, no_sign);
    let mut holds = None;
    for (class, range) in ranges.enumerate() {
        if classes & (1 << class) == 0 {
            continue;
        }
        let tested = if class < NAN_CLASSES { magnitude } else { bits };
        let start = b.bits(int, range.start);
        let len = b.bits(int, range.end - range.start);
        let distance = b.binary(G::Sub, tested, start);
        let mut is_within = b.icmp(Ult, distance, len);
        if let Some(others) = holds {
            is_within = b.binary(G::Or, others, is_within);
        }
        holds = Some(is_within);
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

/// An `FMinimum` or `FMaximum`, in which a NaN wins.
fn extremum(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let of_numbers = if opcode == G::FMinimum { G::FMinNum } else { G::FMaxNum };
    let ordered = b.binary(of_numbers, left, right);
    let is_unordered = b.fcmp(Uno, left, right);
    let nan = float_constant(b, b.ty(left), f64::NAN);
    b.select(is_unordered, nan, ordered)
}

/// An `FpToUiSat` or `FpToSiSat`.
fn saturate(b: &mut Builder, opcode: G, value: VReg, to: Type) -> VReg {
    let is_signed = opcode == G::FpToSiSat;
    let from = b.ty(value);
    let value_bits = if is_signed { to.element_bits() - 1 } else { to.element_bits() };
    let bound = 2f64.powi(value_bits as i32);
    let above = float_constant(b, from, bound);
    let below = float_constant(b, from, if is_signed { -bound } else { 0.0 });
    let most_bits = if is_signed { to.element_mask() >> 1 } else { to.element_mask() };
    let most = b.bits(to, most_bits);
    let least = b.bits(to, !most_bits);
    let zero = b.bits(to, 0);

    let conversion = if is_signed { G::FpToSi } else { G::FpToUi };
    let at_least_a_word = to.with_element(Type::int(to.element_bits().max(WORD_BITS)));
    let converted = b.cast(conversion, at_least_a_word, value);
    let converted = b.resize(G::ZExt, to, converted);
    let is_high = b.fcmp(Oge, value, above);
    // The least unsigned integer is zero, which is also what a NaN gives.
    let at_most = if is_signed { Ole } else { Ule };
    let is_low = b.fcmp(at_most, value, below);
    let capped = b.select(is_high, most, converted);
    let clamped = b.select(is_low, least, capped);
    if !is_signed {
        return clamped;
    }
    let is_nan = b.fcmp(Uno, value, value);
    b.select(is_nan, zero, clamped)
}

fn copy_sign(b: &mut Builder, magnitude: VReg, sign: VReg) -> VReg {
    let ty = b.ty(magnitude);
    let magnitude = bits_of(b, magnitude);
    let sign = bits_of(b, sign);
    let sign_bit = -1 << (ty.element_bits() - 1);
    let both = expand::copy_sign_bit(b, magnitude, sign, sign_bit);
    b.bitcast(ty, both)
}

/// Rounds a tie away from zero. GLSL's `Round` may take it either way.
fn round_away(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    let magnitude = b.unary(G::FAbs, value);
    let [half, one] = [0.5, 1.0].map(|number| float_constant(b, ty, number));
    let below = b.unary(G::FTrunc, magnitude);
    let fraction = b.binary(G::FSub, magnitude, below);
    let above = b.binary(G::FAdd, below, one);
    let goes_up = b.fcmp(Oge, fraction, half);
    let rounded = b.select(goes_up, above, below);
    b.binary(G::FCopySign, rounded, value)
}

/// A constant without a fraction, as an integer.
fn whole_number(b: &mut Builder, value: VReg) -> Option<VReg> {
    let ty = b.ty(value);
    let bits = b.bits_of(value)?;
    let number = match ty.element() {
        Type::F16 => half::f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => return None,
    };
    if f64::from(number as i32) != number {
        return None;
    }
    Some(b.int(ty.with_element(Type::I32), number as i64))
}

/// A power with an integer for its exponent. GLSL's `Pow` takes no negative base, and nothing to the power of zero.
fn integer_power(b: &mut Builder, base: VReg, exponent: VReg) -> VReg {
    let ty = b.ty(base);
    let magnitude = b.unary(G::FAbs, base);
    let float = b.cast(G::SiToFp, ty, exponent);
    let power = b.binary(G::FPow, magnitude, float);
    let bits = bits_of(b, base);
    let is_odd = b.cast(G::Trunc, ty.with_element(Type::I1), exponent);
    let is_negative = b.icmp_imm(Slt, bits, 0);
    let flips = b.binary(G::And, is_odd, is_negative);
    let negated = b.unary(G::FNeg, power);
    let signed = b.select(flips, negated, power);
    let has_factors = b.icmp_imm(Ne, exponent, 0);
    let one = float_constant(b, ty, 1.0);
    b.select(has_factors, signed, one)
}
