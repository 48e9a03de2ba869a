//! The estimates, in floats, that integer division starts from.

use comber_mir::{Builder, G, InstFlags, Operand, Type, VReg};

use super::Math;
use crate::intrinsics::{Builtin, same_type};

/// The widest dividend that [`short_quotient`] is exact for.
pub(in crate::lower) const SHORT_DIVIDEND_BITS: u32 = 20;
const TWO_TO_32: f64 = (1u64 << 32) as f64;

/// Truncates `(dividend + 1/2) / divisor`. That is at least `1/2 / divisor` away from any integer, and the relative
/// error of `2^-22` moves a short dividend's less far.
pub(in crate::lower) fn short_quotient(b: &mut Builder, dividend: VReg, divisor: VReg) -> VReg {
    let mut math = Math::without_denormals(b, InstFlags::empty());
    let dividend = math.word_as_float(dividend);
    let divisor = math.word_as_float(divisor);
    let half = math.constant(0.5);
    let reciprocal = same_type(&mut math.b, Builtin::IntegerReciprocal, &[divisor]);
    let centred = math.b.binary(G::FAdd, dividend, half);
    let quotient = math.mul(centred, reciprocal);
    math.float_as_word(quotient)
}

/// An estimate of `2^width / divisor`. The scale is a little under that, so that the errors of the conversion and the
/// reciprocal cannot carry the estimate past the true value.
pub(in crate::lower) fn integer_reciprocal(b: &mut Builder, divisor: VReg) -> VReg {
    let is_word = b.ty(divisor) == Type::I32;
    let mut math = Math::without_denormals(b, InstFlags::empty());
    if is_word { math.word_reciprocal(divisor) } else { math.long_reciprocal(divisor) }
}

impl Math<'_, '_> {
    fn word_as_float(&mut self, word: VReg) -> VReg {
        self.b.cast(G::UiToFp, Type::F32, word)
    }

    fn float_as_word(&mut self, value: VReg) -> VReg {
        let word = self.b.cast(G::FpToUiSat, Type::I32, value);
        same_type(&mut self.b, Builtin::PreferScalar, &[word])
    }

    fn word_reciprocal(&mut self, divisor: VReg) -> VReg {
        let divisor = self.word_as_float(divisor);
        let reciprocal = same_type(&mut self.b, Builtin::IntegerReciprocal, &[divisor]);
        let scaled = self.times(reciprocal, TWO_TO_32 * (1.0 - 2f64.powi(-23)));
        self.float_as_word(scaled)
    }

    fn long_reciprocal(&mut self, divisor: VReg) -> VReg {
        let [low, high] = [0, 32].map(|offset| {
            let word = self.b.value(G::Extract, Type::I32, &[divisor.into(), Operand::Imm(offset)]);
            self.word_as_float(word)
        });
        let up = self.constant(TWO_TO_32);
        let down = self.constant(-TWO_TO_32);
        let divisor = self.fma(high, up, low);
        let reciprocal = self.reciprocal(divisor);
        let scaled = self.times(reciprocal, TWO_TO_32 * TWO_TO_32 * (1.0 - 2f64.powi(-22)));
        let high = self.times(scaled, 1.0 / TWO_TO_32);
        let high = self.b.unary(G::FTrunc, high);
        let low = self.fma(high, down, scaled);
        let low = self.float_as_word(low);
        let high = self.float_as_word(high);
        self.b.value(G::Merge, Type::I64, &[low.into(), high.into()])
    }
}
