//! An `f32` angle in whole turns, which is what hardware's sine and cosine take.
//!
//! One multiplication loses the phase of a large angle. So without `afn`, an angle `m * 2^e` is multiplied as an
//! integer by the 64 bits of `1 / 2pi` that start `e` bits after the point. The earlier bits only add whole turns.

use std::f64::consts::TAU;

use comber_mir::FloatPredicate::{Oge, Olt};
use comber_mir::{G, InstFlags, IntPredicate, Type, VReg};

use super::{Math, frexp};

/// The bits of `1 / 2pi`, from one word before the point.
const INVERSE_TAU: [i64; 7] = [0, 0x28be_60db, 0x9391_054a, 0x7f09_d5f4, 0x7d4d_3770, 0x36d8_a566, 0x4f10_e410];
const WORD_BITS: i64 = 32;
const MANTISSA_BITS: i64 = f32::MANTISSA_DIGITS as i64;

impl Math<'_, '_> {
    pub(super) fn turns(&mut self, angle: VReg) -> VReg {
        let direct = self.times(angle, 1.0 / TAU);
        if self.flags.contains(InstFlags::APPROX_FUNC) {
            return direct;
        }
        let magnitude = self.b.unary(G::FAbs, angle);
        let phase = self.phase(magnitude);
        // For an infinity, this is a NaN.
        let zero = self.times(angle, 0.0);
        let is_negative = self.compare(Olt, angle, 0.0);
        let negated = self.b.unary(G::FNeg, phase);
        let phase = self.b.select(is_negative, negated, phase);
        let phase = self.b.binary(G::FAdd, phase, zero);
        let is_large = self.compare(Oge, magnitude, 1.0);
        self.b.select(is_large, phase, direct)
    }

    /// What is left of an angle of at least one after the nearest whole turn.
    fn phase(&mut self, angle: VReg) -> VReg {
        let [fraction, exponent] = frexp(&mut self.b, angle);
        let mantissa = self.times(fraction, 2f64.powi(MANTISSA_BITS as i32));
        let mantissa = self.b.cast(G::FpToUiSat, Type::I32, mantissa);
        let first_bit = self.b.binary_imm(G::Add, exponent, WORD_BITS - MANTISSA_BITS);
        let [high, low] = self.inverse_tau_from(first_bit);
        let coarse = self.b.binary(G::Mul, mantissa, high);
        let fine = self.b.binary(G::UMulH, mantissa, low);
        let fixed_point = self.b.binary(G::Add, coarse, fine);
        let phase = self.b.cast(G::SiToFp, Type::F32, fixed_point);
        self.times(phase, 2f64.powi(-WORD_BITS as i32))
    }

    /// The two words of [`INVERSE_TAU`] that start at a bit.
    fn inverse_tau_from(&mut self, first_bit: VReg) -> [VReg; 2] {
        // A funnel shift goes right, so it counts back from the end of the word that has the bit before the first.
        let bit_before = self.b.binary_imm(G::Add, first_bit, -1);
        let shift = self.b.binary_imm(G::Xor, bit_before, -1);
        let mut words = [0, 1, 2].map(|index| self.b.int(Type::I32, INVERSE_TAU[index]));
        for (skipped, later) in (0..).zip(INVERSE_TAU.windows(words.len())).skip(1) {
            let is_reached = self.b.icmp_imm(IntPredicate::Sge, bit_before, skipped * WORD_BITS);
            for (word, &bits) in words.iter_mut().zip(later) {
                let bits = self.b.int(Type::I32, bits);
                *word = self.b.select(is_reached, bits, *word);
            }
        }
        [0, 1].map(|index| self.b.ternary(G::FShr, words[index], words[index + 1], shift))
    }
}
