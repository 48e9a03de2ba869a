//! Float operations and conversions, in terms of those that `f16`, `f32` and `f64` have.
//!
//! All three keep arithmetic, comparison, classification, rounding to integers and scaling. Conversions remain only
//! between neighbouring formats, and between `i32` and `f32` or `f64`, where they saturate. `bfloat` computes as `f32`.

use std::iter::{once, repeat_n};

use comber_mir::FloatPredicate::{Oeq, Oge, Ogt, Olt, One, Ueq, Uno};
use comber_mir::{Builder, G, InstFlags, Operand, Result, Type, VReg};
use smallvec::{SmallVec, smallvec};

use super::values::{Piece, Pieces, register_type};
use super::{Legalizer, Regs, Scalar};

/// The constant of a float type that is nearest to `value`.
pub fn float_constant(b: &mut Builder, ty: Type, value: f64) -> VReg {
    let bits = match ty.element() {
        Type::F16 => half::f16::from_f64(value).to_bits().into(),
        Type::BF16 => half::bf16::from_f64(value).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    b.bits(ty, bits.into())
}

impl Legalizer<'_, '_, '_> {
    pub(super) fn float_op(&mut self, operation: &Scalar, args: &[VReg]) -> Result<VReg> {
        let Scalar { opcode, ty, arg_types, extra, .. } = *operation;
        let from = arg_types[0];
        match opcode {
            G::FpExt | G::FpTrunc => {
                let value = self.promote(from, args[0]);
                return Ok(self.change_format(value, ty));
            }
            G::UiToFp | G::SiToFp => return Ok(self.int_to_float(args[0], from.bits(), opcode == G::SiToFp, ty)),
            G::FpToUi | G::FpToSi | G::FpToUiSat | G::FpToSiSat => {
                let value = self.promote(from, args[0]);
                let result = self.float_to_int(opcode, value, ty.bits());
                return Ok(if ty == Type::I1 { self.low_bit(result) } else { result });
            }
            G::FNeg if ty == Type::BF16 => return Ok(self.b.binary_imm(G::Xor, args[0], 0x8000)),
            G::FAbs if ty == Type::BF16 => return Ok(self.b.binary_imm(G::And, args[0], 0x7fff)),
            G::FCopySign => return Ok(self.copy_sign(args[0], args[1], ty.bits())),
            _ => {}
        }
        let mut args: SmallVec<[VReg; 3]> =
            args.iter().zip(arg_types).map(|(&arg, &ty)| self.promote(ty, arg)).collect();
        let result = match (opcode, extra) {
            (G::FCmp | G::IsFpClass, Some(extra)) => {
                let operands: SmallVec<[Operand; 3]> = args.iter().map(|&arg| arg.into()).chain([extra]).collect();
                return Ok(self.b.value(opcode, Type::I1, &operands));
            }
            (G::FLdexp, _) => {
                args[1] = self.exponent(args[1], arg_types[1].bits(), ty == Type::F16);
                self.b.binary(opcode, args[0], args[1])
            }
            // Rounded to `f32` first, a fused sum could round a second time the wrong way.
            (G::Fma, _) if ty == Type::BF16 => self.fma_for_bfloat([args[0], args[1], args[2]]),
            _ => self.legal_float_op(opcode, &args).ok_or_else(|| self.unsupported_op(opcode, ty))?,
        };
        Ok(self.change_format(result, ty))
    }

    fn legal_float_op(&mut self, opcode: G, args: &[VReg]) -> Option<VReg> {
        let (ty, b) = (self.b.ty(args[0]), &mut self.b);
        Some(match opcode {
            G::FNeg | G::FAbs | G::FCanonicalize | G::FFloor | G::FCeil | G::FTrunc | G::FRint => {
                b.unary(opcode, args[0])
            }
            G::FAdd | G::FSub | G::FMul | G::FMinNum | G::FMaxNum => b.binary(opcode, args[0], args[1]),
            G::Fma | G::FMulAdd => b.ternary(G::Fma, args[0], args[1], args[2]),
            G::FMinimum | G::FMaximum => {
                let number = b.binary(if opcode == G::FMinimum { G::FMinNum } else { G::FMaxNum }, args[0], args[1]);
                let (has_nan, nan) = (b.fcmp(Uno, args[0], args[1]), float_constant(b, ty, f64::NAN));
                b.select(has_nan, nan, number)
            }
            G::FRound => {
                b.flags = InstFlags::empty();
                let [zero, half, one] = [0.0, 0.5, 1.0].map(|value| float_constant(b, ty, value));
                let whole = b.unary(G::FTrunc, args[0]);
                let fraction = b.binary(G::FSub, args[0], whole);
                let fraction = b.unary(G::FAbs, fraction);
                let rounds_away = b.fcmp(Oge, fraction, half);
                let step = b.select(rounds_away, one, zero);
                let step = self.copy_sign(step, args[0], ty.bits());
                self.b.binary(G::FAdd, whole, step)
            }
            _ => self.target.expand(b, opcode, args)?,
        })
    }

    /// The fraction, and the pieces of the exponent as an integer of `exponent_bits`.
    pub(super) fn frexp(&mut self, ty: Type, value: VReg, exponent_bits: u32) -> (VReg, Pieces) {
        let value = self.promote(ty, value);
        let value = if ty == Type::F16 { self.change_format(value, Type::F32) } else { value };
        let [fraction, exponent] = self.target.frexp(&mut self.b, value);
        let fraction = self.change_format(fraction, ty);
        let parts: Regs = match exponent_bits {
            1 => smallvec![self.low_bit(exponent)],
            ..=32 => smallvec![exponent],
            33..=64 => smallvec![self.convert(exponent, 32, true, Type::I64)],
            bits => once(exponent).chain(repeat_n(self.sign(exponent), bits.div_ceil(32) as usize - 1)).collect(),
        };
        (fraction, parts.into_iter().map(Piece::whole).collect())
    }

    /// An exponent of any width as an `i32`; within 16 bits, if it is `for_half`.
    fn exponent(&mut self, value: VReg, bits: u32, for_half: bool) -> VReg {
        let value = self.extend(value, bits, true);
        let wanted = if for_half { 16 } else { 32 };
        let value = if bits > wanted { self.clamp(value, true, wanted) } else { value };
        self.b.without_flags().resize(G::SExt, Type::I32, value)
    }

    /// The nearest integer to `value` that fits `bits`.
    fn clamp(&mut self, value: VReg, signed: bool, bits: u32) -> VReg {
        let (ty, most) = (self.b.ty(value), (1 << (bits - u32::from(signed))) - 1);
        let [least, most] = [!most, most].map(|limit| self.b.int(ty, limit));
        let value = self.min_max(if signed { G::SMin } else { G::UMin }, value, most);
        if signed { self.min_max(G::SMax, value, least) } else { value }
    }

    /// A `bfloat` as an `f32`; anything else as it is.
    fn promote(&mut self, ty: Type, value: VReg) -> VReg {
        if ty != Type::BF16 {
            return value;
        }
        let b = &mut self.b.without_flags();
        let bits = b.binary_imm(G::Shl, value, 16);
        b.bitcast(Type::F32, bits)
    }

    /// Converts between formats, rounding once.
    fn change_format(&mut self, value: VReg, to: Type) -> VReg {
        match (self.b.ty(value), to) {
            (from, _) if from == to => value,
            (Type::F32, Type::BF16) => self.round_to_bfloat(value),
            (Type::F16, Type::F32) | (Type::F32, Type::F64) => self.b.cast(G::FpExt, to, value),
            (Type::F32, _) | (Type::F64, Type::F32) => self.b.cast(G::FpTrunc, to, value),
            (from, _) => {
                let single =
                    if from == Type::F64 { self.round_to_odd(value) } else { self.change_format(value, Type::F32) };
                self.change_format(single, to)
            }
        }
    }

    fn round_to_bfloat(&mut self, value: VReg) -> VReg {
        let may_be_nan = !self.b.flags.contains(InstFlags::NO_NANS);
        let b = &mut self.b.without_flags();
        let bits = b.bitcast(Type::I32, value);
        let kept = b.binary_imm(G::LShr, bits, 16);
        let is_odd = b.binary_imm(G::And, kept, 1);
        let biased = b.binary(G::Add, bits, is_odd);
        let mut rounded = b.binary_imm(G::Add, biased, 0x7fff);
        if may_be_nan {
            let (is_nan, quiet) = (b.fcmp(Uno, value, value), b.binary_imm(G::Or, bits, 1 << 22));
            rounded = b.select(is_nan, quiet, rounded);
        }
        b.binary_imm(G::LShr, rounded, 16)
    }

    /// An `f64` as an `f32` whose last bit is set if anything was lost. Rounding that further is rounding once.
    fn round_to_odd(&mut self, value: VReg) -> VReg {
        let b = &mut self.b.without_flags();
        let nearest = b.cast(G::FpTrunc, Type::F32, value);
        let back = b.cast(G::FpExt, Type::F64, nearest);
        let [wanted, got] = [value, back].map(|value| b.unary(G::FAbs, value));
        let (is_exact, overshot) = (b.fcmp(Ueq, wanted, got), b.fcmp(Ogt, got, wanted));
        let (bits, step) = (b.bitcast(Type::I32, nearest), b.cast(G::SExt, Type::I32, overshot));
        let truncated = b.binary(G::Add, bits, step);
        let odd = b.binary_imm(G::Or, truncated, 1);
        let bits = b.select(is_exact, bits, odd);
        b.bitcast(Type::F32, bits)
    }

    /// `a * b + c` of promoted `bfloat`s, as an `f32` that rounds to `bfloat` as the exact sum does.
    ///
    /// The product has 16 bits and the addend 8, so an inexact sum lands on a tie only if that tie is the product, and
    /// the whole addend was lost. One step towards the addend then decides the tie, and changes no other result.
    fn fma_for_bfloat(&mut self, [left, right, addend]: [VReg; 3]) -> VReg {
        let b = &mut self.b.without_flags();
        let (sum, zero) = (b.ternary(G::Fma, left, right, addend), float_constant(b, Type::F32, 0.0));
        let negated = b.unary(G::FNeg, sum);
        let rest = b.ternary(G::Fma, left, right, negated);
        let (is_product, has_addend) = (b.fcmp(Oeq, rest, zero), b.fcmp(One, addend, zero));
        let is_lost = b.binary(G::And, is_product, has_addend);
        let [bits, addend] = [sum, addend].map(|value| b.bitcast(Type::I32, value));
        let signs = b.binary(G::Xor, bits, addend);
        let opposes = b.binary_imm(G::AShr, signs, 31);
        let step = b.binary_imm(G::Or, opposes, 1);
        let stepped = b.binary(G::Add, bits, step);
        let bits = b.select(is_lost, stepped, bits);
        b.bitcast(Type::F32, bits)
    }

    fn copy_sign(&mut self, magnitude: VReg, sign: VReg, bits: u32) -> VReg {
        self.b.flags = InstFlags::empty();
        let (ty, top) = (self.b.ty(magnitude), (bits as usize - 1) / 32);
        let [mut words, signs] = [magnitude, sign].map(|value| self.split(value));
        let [kept, sign] = [words[top], signs[top]].map(|word| self.materialize(Piece::whole(word), Type::I32));
        let sign_bit = 1 << ((bits - 1) % 32);
        words[top] = super::expand::copy_sign_bit(&mut self.b, kept, sign, sign_bit);
        let merged = self.merge(&words);
        self.materialize(Piece::whole(merged), ty)
    }

    fn int_to_float(&mut self, value: VReg, bits: u32, signed: bool, ty: Type) -> VReg {
        self.b.flags = InstFlags::empty();
        let opcode = if signed { G::SiToFp } else { G::UiToFp };
        let value = self.extend(value, bits, signed);
        // Whatever `f32` cannot hold exactly overflows `f16` anyway; only `bfloat` must fear rounding twice.
        let to_odd = ty == Type::BF16 && bits > f32::MANTISSA_DIGITS;
        let result = match (bits, ty) {
            (..=32, _) if !to_odd => self.b.cast(opcode, if ty == Type::F64 { ty } else { Type::F32 }, value),
            (_, Type::F64) => {
                let [low, high] = self.halves(value);
                let (low, high) = (self.b.cast(G::UiToFp, ty, low), self.b.cast(opcode, ty, high));
                let scale = float_constant(&mut self.b, ty, 2f64.powi(32));
                self.b.ternary(G::Fma, high, scale, low)
            }
            _ => {
                let value = self.convert(value, bits.max(32), signed, Type::I64);
                self.long_to_single(value, signed, to_odd)
            }
        };
        self.b.flags = InstFlags::NO_NANS;
        self.change_format(result, ty)
    }

    /// Shifts the leading bits into one word, with a sticky bit for the rest, converts that and scales it back.
    fn long_to_single(&mut self, value: VReg, signed: bool, to_odd: bool) -> VReg {
        let sign = signed.then(|| self.sign(value));
        let magnitude = sign.map_or(value, |sign| self.negate_if(value, sign));
        let (leading, limit) = (self.count_bits(G::Ctlz, magnitude), self.b.int(Type::I32, 63));
        let [_, high] = self.halves(magnitude);
        let shift = if to_odd {
            let leading = self.b.cast(G::Trunc, Type::I32, leading);
            self.b.binary(G::UMin, leading, limit)
        } else {
            self.b.unary(G::Ctlz, high)
        };
        let normal = self.b.binary(G::Shl, magnitude, shift);
        let [mut lost, mut kept] = self.halves(normal);
        let b = &mut self.b;
        if to_odd {
            let low_byte = b.binary_imm(G::And, kept, 0xff);
            (lost, kept) = (b.binary(G::Or, lost, low_byte), b.binary_imm(G::LShr, kept, 8));
        }
        let sticky = b.binary_imm(G::UMin, lost, 1);
        let kept = b.binary(G::Or, kept, sticky);
        let (single, dropped) = (b.cast(G::UiToFp, Type::F32, kept), b.int(Type::I32, if to_odd { 40 } else { 32 }));
        let exponent = b.binary(G::Sub, dropped, shift);
        let result = b.binary(G::FLdexp, single, exponent);
        sign.map_or(result, |sign| {
            let sign = self.b.cast(G::Trunc, Type::I32, sign);
            self.copy_sign(result, sign, 32)
        })
    }

    fn float_to_int(&mut self, opcode: G, value: VReg, bits: u32) -> VReg {
        self.b.flags = InstFlags::empty();
        let (signed, saturates) =
            (matches!(opcode, G::FpToSi | G::FpToSiSat), matches!(opcode, G::FpToUiSat | G::FpToSiSat));
        // Out of range the result is poison, but quantisers count on the low bits of the instruction that llc uses:
        // a signed conversion, unless the integer fills 16 or 32 bits.
        let signed = signed || !saturates && bits < 32 && bits != 16;
        let is_half = self.b.ty(value) == Type::F16;
        if is_half
            && signed
            && !saturates
            && bits <= 16
            && let Some(result) = self.target.expand(&mut self.b, G::FpToSi, &[value])
        {
            return result;
        }
        let value = if is_half { self.change_format(value, Type::F32) } else { value };
        if bits <= 32 {
            let result = self.b.cast(if signed { G::FpToSiSat } else { G::FpToUiSat }, Type::I32, value);
            return if saturates && bits < 32 { self.clamp(result, signed, bits) } else { result };
        }
        let (ty, b) = (self.b.ty(value), &mut self.b);
        let [down, up] = [2f64.powi(-32), -(2f64.powi(32))].map(|scale| float_constant(b, ty, scale));
        let (whole, zero) = (b.unary(G::FTrunc, value), float_constant(b, ty, 0.0));
        let whole = b.unary(G::FAbs, whole);
        let high = b.binary(G::FMul, whole, down);
        let high = b.unary(G::FFloor, high);
        let words = [b.ternary(G::Fma, high, up, whole), high].map(|word| b.cast(G::FpToUiSat, Type::I32, word));
        let mut result = self.merge(&words);
        if signed {
            let is_negative = self.b.fcmp(Olt, value, zero);
            let sign = self.convert(is_negative, 1, true, Type::I64);
            result = self.negate_if(result, sign);
        }
        if saturates {
            let (b, legal, value_bits) = (&mut self.b, register_type(Type::int(bits)), bits - u32::from(signed));
            let (most, limit) = (((1u128 << value_bits) - 1) as i64, 2f64.powi(value_bits as i32));
            let (floor, least) = if signed { (-limit, !most) } else { (0.0, 0) };
            for (predicate, bound, saturated) in [(Oge, limit, most), (Olt, floor, least), (Uno, 0.0, 0)] {
                let (bound, saturated) = (float_constant(b, ty, bound), b.int(legal, saturated));
                let is_past = b.fcmp(predicate, value, bound);
                result = b.select(is_past, saturated, result);
            }
        }
        result
    }
}
