//! Conversions between floats and integers of up to 64 bits.

use comber_mir::FloatPredicate::{Oge, Olt, Uno};
use comber_mir::{G, InstFlags, Type, VReg};

use super::float_constant;
use crate::legalize::Signedness::{Signed, Unsigned};
use crate::legalize::values::register_type;
use crate::legalize::{HALF_WORD, LONG, Legalizer, Signedness, WORD};

/// What the high word of an `i64` is worth.
const HIGH_WORD_SCALE: f64 = (1u64 << WORD) as f64;
/// How many more bits a word has than the significand of an `f32`.
const EXCESS_BITS: u32 = WORD - f32::MANTISSA_DIGITS;

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Nearest,
    /// Towards zero, with the last bit set if anything was lost. Rounding that further is rounding once.
    ToOdd,
}

impl Legalizer<'_, '_, '_> {
    /// A `UiToFp` or an `SiToFp` of an integer of `bits`.
    pub(super) fn int_to_float(&mut self, opcode: G, value: VReg, bits: u32, ty: Type) -> VReg {
        self.b.flags = InstFlags::empty();
        let signedness = Signedness::of(opcode);
        let value = self.extend(value, bits, signedness);
        // Whatever `f32` cannot hold exactly overflows `f16` anyway, so only `bfloat` must fear rounding twice.
        let may_round_twice = ty == Type::BF16 && bits > f32::MANTISSA_DIGITS;
        let rounding = if may_round_twice { Rounding::ToOdd } else { Rounding::Nearest };
        let result = if bits <= WORD && !may_round_twice {
            let format = if ty == Type::F64 { Type::F64 } else { Type::F32 };
            self.b.cast(opcode, format, value)
        } else if ty == Type::F64 {
            self.long_to_double(opcode, value)
        } else {
            let long = self.convert(value, bits.max(WORD), signedness, Type::I64);
            self.long_to_single(long, signedness, rounding)
        };
        self.b.flags = InstFlags::NO_NANS;
        self.change_format(result, ty)
    }

    /// Each word converts exactly, so only their sum rounds.
    fn long_to_double(&mut self, opcode: G, value: VReg) -> VReg {
        let [low, high] = self.halves(value);
        let low = self.b.cast(G::UiToFp, Type::F64, low);
        let high = self.b.cast(opcode, Type::F64, high);
        let scale = float_constant(&mut self.b, Type::F64, HIGH_WORD_SCALE);
        self.b.ternary(G::Fma, high, scale, low)
    }

    fn long_to_single(&mut self, value: VReg, signedness: Signedness, rounding: Rounding) -> VReg {
        if signedness == Unsigned {
            return self.magnitude_to_single(value, rounding);
        }
        let sign = self.sign(value);
        let magnitude = self.negate_if(value, sign);
        let result = self.magnitude_to_single(magnitude, rounding);
        let sign = self.b.cast(G::Trunc, Type::I32, sign);
        self.copy_sign(result, sign, WORD)
    }

    /// Shifts the leading bits into one word, with a sticky bit for the rest, converts that and scales it back.
    fn magnitude_to_single(&mut self, magnitude: VReg, rounding: Rounding) -> VReg {
        let leading_zeros = self.count_bits(G::Ctlz, magnitude);
        let longest_shift = self.b.int(Type::I32, (LONG - 1).into());
        let [_, high] = self.halves(magnitude);
        let shift = if rounding == Rounding::ToOdd {
            let leading_zeros = self.b.cast(G::Trunc, Type::I32, leading_zeros);
            self.b.binary(G::UMin, leading_zeros, longest_shift)
        } else {
            self.b.unary(G::Ctlz, high)
        };
        let normal = self.b.binary(G::Shl, magnitude, shift);
        let [mut lost, mut kept] = self.halves(normal);

        let b = &mut self.b;
        let mut dropped_bits = WORD;
        if rounding == Rounding::ToOdd {
            // What is kept must convert exactly.
            let excess = b.binary_imm(G::And, kept, (1 << EXCESS_BITS) - 1);
            lost = b.binary(G::Or, lost, excess);
            kept = b.binary_imm(G::LShr, kept, EXCESS_BITS.into());
            dropped_bits += EXCESS_BITS;
        }
        let sticky = b.binary_imm(G::UMin, lost, 1);
        let kept = b.binary(G::Or, kept, sticky);
        let single = b.cast(G::UiToFp, Type::F32, kept);
        let dropped = b.int(Type::I32, dropped_bits.into());
        let exponent = b.binary(G::Sub, dropped, shift);
        b.binary(G::FLdexp, single, exponent)
    }

    /// Converts a legal float to an integer of `bits`, with or without saturation as `opcode` says.
    pub(super) fn float_to_int(&mut self, opcode: G, value: VReg, bits: u32) -> VReg {
        self.b.flags = InstFlags::empty();
        let saturates = matches!(opcode, G::FpToUiSat | G::FpToSiSat);
        // Out of range the result is poison, but quantisers count on the low bits of the instruction that llc uses:
        // a signed conversion, unless the integer fills 16 or 32 bits.
        let has_spare_bits = bits < WORD && bits != HALF_WORD;
        let signedness = if has_spare_bits && !saturates { Signed } else { Signedness::of(opcode) };
        let is_half = self.b.ty(value) == Type::F16;
        if is_half
            && signedness == Signed
            && !saturates
            && bits <= HALF_WORD
            && let Some(result) = self.target.expand(&mut self.b, G::FpToSi, &[value])
        {
            return result;
        }
        let value = if is_half { self.change_format(value, Type::F32) } else { value };
        if bits <= WORD {
            let conversion = if signedness == Signed { G::FpToSiSat } else { G::FpToUiSat };
            let word = self.b.cast(conversion, Type::I32, value);
            return if saturates && bits < WORD { self.clamp(word, signedness, bits) } else { word };
        }
        let long = self.float_to_long(value, signedness);
        if saturates { self.saturate_long(value, long, signedness, bits) } else { long }
    }

    /// Converts the high and the low word of the magnitude apart. Each step is exact.
    fn float_to_long(&mut self, value: VReg, signedness: Signedness) -> VReg {
        let b = &mut self.b;
        let ty = b.ty(value);
        let down = float_constant(b, ty, 1.0 / HIGH_WORD_SCALE);
        let up_negated = float_constant(b, ty, -HIGH_WORD_SCALE);
        let whole = b.unary(G::FTrunc, value);
        let zero = float_constant(b, ty, 0.0);
        let whole = b.unary(G::FAbs, whole);
        let high = b.binary(G::FMul, whole, down);
        let high = b.unary(G::FFloor, high);
        let low = b.ternary(G::Fma, high, up_negated, whole);
        let words = [low, high].map(|word| b.cast(G::FpToUiSat, Type::I32, word));
        let magnitude = self.merge(&words);
        if signedness == Unsigned {
            return magnitude;
        }
        let is_negative = self.b.fcmp(Olt, value, zero);
        let sign = self.convert(is_negative, 1, Signed, Type::I64);
        self.negate_if(magnitude, sign)
    }

    /// Replaces the conversion `result` where `value` does not fit an integer of `bits`, or is a NaN.
    fn saturate_long(&mut self, value: VReg, mut result: VReg, signedness: Signedness, bits: u32) -> VReg {
        let b = &mut self.b;
        let legal = register_type(Type::int(bits));
        let value_bits = signedness.value_bits(bits);
        let greatest = ((1u128 << value_bits) - 1) as i64;
        let least = if signedness == Signed { !greatest } else { 0 };
        let too_large = 2f64.powi(value_bits as i32);
        for (predicate, bound, saturated) in [(Oge, too_large, greatest), (Olt, least as f64, least), (Uno, 0.0, 0)] {
            let bound = float_constant(b, b.ty(value), bound);
            let saturated = b.int(legal, saturated);
            let is_past = b.fcmp(predicate, value, bound);
            result = b.select(is_past, saturated, result);
        }
        result
    }
}
