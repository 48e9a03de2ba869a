//! Float operations and conversions, in terms of those that `f16`, `f32` and `f64` have.
//!
//! All three keep arithmetic, comparison, classification, rounding to integers and scaling. Conversions remain only
//! between neighbouring formats, and between `i32` and `f32` or `f64`, where they saturate. `bfloat` computes as `f32`.

mod formats;
mod integers;

use comber_mir::FloatPredicate::{Oge, Uno};
use comber_mir::{Builder, G, InstFlags, Result, Type, VReg};

use super::Signedness::Signed;
use super::elementwise::{MAX_ARGS, Scalar};
use super::values::{Piece, Pieces};
use super::{HALF_WORD, LONG, Legalizer, Signedness, WORD, expand};

const BFLOAT_SIGN: i64 = 0x8000;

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
        let Scalar { opcode, ty, arg_types, .. } = *operation;
        let from = arg_types[0];
        Ok(match opcode {
            G::FpExt | G::FpTrunc => {
                let value = self.promote(from, args[0]);
                self.change_format(value, ty)
            }
            G::UiToFp | G::SiToFp => self.int_to_float(opcode, args[0], from.bits(), ty),
            G::FpToUi | G::FpToSi | G::FpToUiSat | G::FpToSiSat => {
                let value = self.promote(from, args[0]);
                let result = self.float_to_int(opcode, value, ty.bits());
                if ty == Type::I1 { self.low_bit(result) } else { result }
            }
            G::FNeg if ty == Type::BF16 => self.b.binary_imm(G::Xor, args[0], BFLOAT_SIGN),
            G::FAbs if ty == Type::BF16 => self.b.binary_imm(G::And, args[0], BFLOAT_SIGN - 1),
            G::FCopySign => self.copy_sign(args[0], args[1], ty.bits()),
            _ => self.promoted_op(operation, args)?,
        })
    }

    /// An operation that takes its `bfloat` operands as `f32`s.
    fn promoted_op(&mut self, operation: &Scalar, args: &[VReg]) -> Result<VReg> {
        let Scalar { opcode, ty, arg_types, extra, .. } = *operation;
        let mut promoted = [VReg::default(); MAX_ARGS];
        for (index, &arg) in args.iter().enumerate() {
            promoted[index] = self.promote(arg_types[index], arg);
        }
        let args = &promoted[..args.len()];
        let result = match (opcode, extra) {
            (G::FCmp, Some(test)) => {
                return Ok(self.b.value(opcode, Type::I1, &[args[0].into(), args[1].into(), test]));
            }
            (G::IsFpClass, Some(classes)) => return Ok(self.b.value(opcode, Type::I1, &[args[0].into(), classes])),
            (G::FLdexp, _) => {
                let exponent = self.exponent_for(ty, args[1], arg_types[1].bits());
                self.b.binary(opcode, args[0], exponent)
            }
            // Rounded to `f32` first, a fused sum could round a second time the wrong way.
            (G::Fma, _) if ty == Type::BF16 => self.fma_for_bfloat(args[0], args[1], args[2]),
            _ => self.legal_float_op(opcode, args).ok_or_else(|| self.unsupported_op(opcode, ty))?,
        };
        Ok(self.change_format(result, ty))
    }

    fn legal_float_op(&mut self, opcode: G, args: &[VReg]) -> Option<VReg> {
        let b = &mut self.b;
        Some(match opcode {
            G::FNeg | G::FAbs | G::FCanonicalize | G::FFloor | G::FCeil | G::FTrunc | G::FRint => {
                b.unary(opcode, args[0])
            }
            G::FAdd | G::FSub | G::FMul | G::FMinNum | G::FMaxNum => b.binary(opcode, args[0], args[1]),
            G::Fma | G::FMulAdd => b.ternary(G::Fma, args[0], args[1], args[2]),
            G::FMinimum | G::FMaximum if self.target.has_nan_propagating(opcode, b.ty(args[0])) => {
                b.binary(opcode, args[0], args[1])
            }
            G::FMinimum => propagating_nans(b, G::FMinNum, args[0], args[1]),
            G::FMaximum => propagating_nans(b, G::FMaxNum, args[0], args[1]),
            G::FRound => self.round_ties_away(args[0]),
            _ => self.target.expand(b, opcode, args)?,
        })
    }

    fn round_ties_away(&mut self, value: VReg) -> VReg {
        let b = &mut self.b;
        b.flags = InstFlags::empty();
        let ty = b.ty(value);
        let [zero, half, one] = [0.0, 0.5, 1.0].map(|value| float_constant(b, ty, value));
        let whole = b.unary(G::FTrunc, value);
        let fraction = b.binary(G::FSub, value, whole);
        let fraction = b.unary(G::FAbs, fraction);
        let rounds_away = b.fcmp(Oge, fraction, half);
        let step = b.select(rounds_away, one, zero);
        let step = self.copy_sign(step, value, ty.bits());
        self.b.binary(G::FAdd, whole, step)
    }

    /// Returns the fraction, and adds the pieces of the exponent, as an integer of `exponent_bits`, to `output`.
    pub(super) fn frexp(&mut self, ty: Type, value: VReg, exponent_bits: u32, output: &mut Pieces) -> VReg {
        let value = self.promote(ty, value);
        let value = if ty == Type::F16 { self.change_format(value, Type::F32) } else { value };
        let [fraction, exponent] = self.target.frexp(&mut self.b, value);
        let fraction = self.change_format(fraction, ty);
        self.add_signed_word(exponent, exponent_bits, output);
        fraction
    }

    /// Adds the pieces of a signed `i32`, as an integer of any width, to `output`.
    fn add_signed_word(&mut self, word: VReg, bits: u32, output: &mut Pieces) {
        if bits > LONG {
            let sign = self.sign(word);
            output.push(Piece::whole(word));
            output.extend(std::iter::repeat_n(Piece::whole(sign), bits.div_ceil(WORD) as usize - 1));
            return;
        }
        let reg = match bits {
            1 => self.low_bit(word),
            ..=WORD => word,
            _ => self.convert(word, WORD, Signed, Type::I64),
        };
        output.push(Piece::whole(reg));
    }

    /// An exponent of `bits` as the `i32` that scales a `ty`. That of an `f16` must fit 16 bits.
    fn exponent_for(&mut self, ty: Type, exponent: VReg, bits: u32) -> VReg {
        let wanted = if ty == Type::F16 { HALF_WORD } else { WORD };
        let mut exponent = self.extend(exponent, bits, Signed);
        if bits > wanted {
            exponent = self.clamp(exponent, Signed, wanted);
        }
        self.b.without_flags().resize(G::SExt, Type::I32, exponent)
    }

    /// The nearest integer to `value` that fits `bits`.
    fn clamp(&mut self, value: VReg, signedness: Signedness, bits: u32) -> VReg {
        let ty = self.b.ty(value);
        let greatest = (1 << signedness.value_bits(bits)) - 1;
        let floor = self.b.int(ty, !greatest);
        let ceiling = self.b.int(ty, greatest);
        if signedness == Signed {
            let below_ceiling = self.min_max(G::SMin, value, ceiling);
            self.min_max(G::SMax, below_ceiling, floor)
        } else {
            self.min_max(G::UMin, value, ceiling)
        }
    }

    /// Works on the word that has the sign of a float of `bits`.
    fn copy_sign(&mut self, magnitude: VReg, sign: VReg, bits: u32) -> VReg {
        self.b.flags = InstFlags::empty();
        let top = ((bits - 1) / WORD) as usize;
        let sign_bit = 1 << ((bits - 1) % WORD);
        let mut words = self.split(magnitude);
        let sign_words = self.split(sign);
        let magnitude_top = self.materialize(Piece::whole(words[top]), Type::I32);
        let sign_top = self.materialize(Piece::whole(sign_words[top]), Type::I32);
        words[top] = expand::copy_sign_bit(&mut self.b, magnitude_top, sign_top, sign_bit);
        let merged = self.merge(&words);
        self.materialize(Piece::whole(merged), self.b.ty(magnitude))
    }
}

/// An `FMinNum` or an `FMaxNum`, except that it gives a NaN if either operand is one.
fn propagating_nans(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let number = b.binary(opcode, left, right);
    let has_nan = b.fcmp(Uno, left, right);
    let nan = float_constant(b, b.ty(left), f64::NAN);
    b.select(has_nan, nan, number)
}
