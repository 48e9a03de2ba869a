//! Conversions between float formats that round only once. A `bfloat` is the low half of an `i32`.

use comber_mir::FloatPredicate::{Oeq, Ogt, One, Ueq, Uno};
use comber_mir::{G, InstFlags, Type, VReg};

use super::float_constant;
use crate::legalize::{Legalizer, expand};

/// A `bfloat` is an `f32` without this many low bits.
const DROPPED_BITS: i64 = 16;
/// The largest value of the dropped bits that is less than half a unit.
const BELOW_HALF: i64 = 0x7fff;
/// The bit that makes an `f32` NaN quiet.
const QUIET_BIT: i64 = 1 << 22;

impl Legalizer<'_, '_, '_> {
    /// Makes a `bfloat` an `f32`, and leaves a value of any other type as it is.
    pub(super) fn promote(&mut self, ty: Type, value: VReg) -> VReg {
        if ty != Type::BF16 {
            return value;
        }
        let b = &mut self.b.without_flags();
        let bits = b.binary_imm(G::Shl, value, DROPPED_BITS);
        b.bitcast(Type::F32, bits)
    }

    /// Converts a legal float to any format.
    pub(super) fn change_format(&mut self, value: VReg, to: Type) -> VReg {
        match (self.b.ty(value), to) {
            (from, _) if from == to => value,
            (Type::F32, Type::BF16) => self.round_to_bfloat(value),
            (Type::F16, Type::F32) | (Type::F32, Type::F64) => self.b.cast(G::FpExt, to, value),
            (Type::F32, _) | (Type::F64, Type::F32) => self.b.cast(G::FpTrunc, to, value),
            (Type::F64, _) => {
                let single = self.round_to_odd(value);
                self.change_format(single, to)
            }
            _ => {
                let single = self.change_format(value, Type::F32);
                self.change_format(single, to)
            }
        }
    }

    /// Rounds an `f32` to the nearest `bfloat`, with ties to even.
    fn round_to_bfloat(&mut self, value: VReg) -> VReg {
        if let Some(rounded) = self.target.round_to_bfloat(&mut self.b.without_flags(), value) {
            return rounded;
        }
        let may_be_nan = !self.b.flags.contains(InstFlags::NO_NANS);
        let b = &mut self.b.without_flags();
        let bits = b.bitcast(Type::I32, value);
        let kept = b.binary_imm(G::LShr, bits, DROPPED_BITS);
        let is_odd = b.binary_imm(G::And, kept, 1);
        let biased = b.binary(G::Add, bits, is_odd);
        let mut rounded = b.binary_imm(G::Add, biased, BELOW_HALF);
        if may_be_nan {
            let is_nan = b.fcmp(Uno, value, value);
            let quiet = b.binary_imm(G::Or, bits, QUIET_BIT);
            rounded = b.select(is_nan, quiet, rounded);
        }
        b.binary_imm(G::LShr, rounded, DROPPED_BITS)
    }

    /// An `f64` as an `f32` whose last bit is set if anything was lost. Rounding that further is rounding once.
    fn round_to_odd(&mut self, value: VReg) -> VReg {
        let b = &mut self.b.without_flags();
        let nearest = b.cast(G::FpTrunc, Type::F32, value);
        let back = b.cast(G::FpExt, Type::F64, nearest);
        let wanted = b.unary(G::FAbs, value);
        let got = b.unary(G::FAbs, back);
        let is_exact = b.fcmp(Ueq, wanted, got);
        let overshot = b.fcmp(Ogt, got, wanted);

        let bits = b.bitcast(Type::I32, nearest);
        let step = b.cast(G::SExt, Type::I32, overshot);
        let truncated = b.binary(G::Add, bits, step);
        let odd = b.binary_imm(G::Or, truncated, 1);
        let bits = b.select(is_exact, bits, odd);
        b.bitcast(Type::F32, bits)
    }

    /// `left * right + addend` of promoted `bfloat`s, as an `f32` that rounds to `bfloat` as the exact sum does.
    ///
    /// The product has 16 bits and the addend 8, so an inexact sum lands on a tie only if that tie is the product, and
    /// the whole addend was lost. One step towards the addend then decides the tie, and changes no other result.
    pub(super) fn fma_for_bfloat(&mut self, left: VReg, right: VReg, addend: VReg) -> VReg {
        let b = &mut self.b.without_flags();
        let sum = b.ternary(G::Fma, left, right, addend);
        let zero = float_constant(b, Type::F32, 0.0);
        let negated = b.unary(G::FNeg, sum);
        let rest = b.ternary(G::Fma, left, right, negated);
        let is_product = b.fcmp(Oeq, rest, zero);
        let has_addend = b.fcmp(One, addend, zero);
        let is_lost = b.binary(G::And, is_product, has_addend);

        let sum_bits = b.bitcast(Type::I32, sum);
        let addend_bits = b.bitcast(Type::I32, addend);
        let signs = b.binary(G::Xor, sum_bits, addend_bits);
        let opposes = expand::sign_fill(b, signs, Type::I32);
        let step = b.binary_imm(G::Or, opposes, 1);
        let stepped = b.binary(G::Add, sum_bits, step);
        let bits = b.select(is_lost, stepped, sum_bits);
        b.bitcast(Type::F32, bits)
    }
}
