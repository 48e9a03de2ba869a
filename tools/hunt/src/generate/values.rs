//! The values at which arithmetic goes wrong.

use crate::random::Random;
use crate::semantics::float;
use crate::types::Scalar;

/// Widths at which hardware and expansions change their ways.
const WIDTHS: [u32; 11] = [4, 7, 8, 15, 16, 23, 24, 31, 32, 63, 64];

/// Inline constants, ties for rounding, and the limits of the integer types.
#[rustfmt::skip]
const NUMBERS: [f64; 20] = [
    0.0, 1.0, 0.5, 2.0, 4.0, 1.5, 2.5, 3.0, 0.1, 0.159_154_943_091_895_32, 127.5, 255.0, 256.0, 32768.0, 65504.0,
    65520.0, 2_147_483_648.0, 4_294_967_296.0, 9.223_372_036_854_776e18, 1.844_674_407_370_955_2e19,
];

pub(crate) fn value(random: &mut Random, ty: Scalar) -> u128 {
    let bits = if ty.is_float() { float_value(random, ty) } else { integer_value(random, ty) };
    bits & ty.mask()
}

/// These bits, or one of their neighbours.
fn nudge(random: &mut Random, bits: u128) -> u128 {
    bits.wrapping_add_signed(random.pick(&[-1, 0, 0, 1]))
}

fn integer_value(random: &mut Random, ty: Scalar) -> u128 {
    let bits = ty.bits() as usize;
    let magnitude = match random.below(12) {
        0 => random.below(3) as u128,
        1 | 2 => random.below(70) as u128,
        3 => return nudge(random, ty.sign_bit()),
        4 => {
            let power = 1 << random.pick(&WIDTHS);
            nudge(random, power)
        }
        5 => {
            let power = 1 << random.below(bits);
            nudge(random, power)
        }
        6 => (ty.mask() >> random.below(bits)) << random.below(bits),
        7 => u128::from_le_bytes(std::array::from_fn(|_| random.pick(&[0, u8::MAX]))),
        8 => few_bits(random, bits),
        9 => (random.wide() & ty.mask()) >> random.below(bits),
        _ => random.wide(),
    };
    if random.percent(25) { magnitude.wrapping_neg() } else { magnitude }
}

/// Up to three bits below `limit`, which make ties when they are converted.
fn few_bits(random: &mut Random, limit: usize) -> u128 {
    let mut bits = 0;
    for _ in 0..3 {
        bits |= 1 << random.below(limit);
    }
    bits
}

/// A float at or beside a tie for a narrower format.
fn near_tie(random: &mut Random, ty: Scalar) -> u128 {
    let narrower = random.pick(&[Scalar::Half, Scalar::BFloat, Scalar::Float]);
    let below = random.wide() % (float::infinity(narrower) - 1);
    let tie = (float::decode(narrower, below) + float::decode(narrower, below + 1)) / 2.0;
    nudge(random, float::encode(ty, tie))
}

fn float_value(random: &mut Random, ty: Scalar) -> u128 {
    let least_normal = float::least_normal(ty);
    let infinity = float::infinity(ty);
    let magnitude = match random.below(16) {
        0 => random.pick(&[0, 0, infinity, float::encode(ty, f64::NAN)]),
        1 => random.pick(&[1, least_normal - 1, least_normal, infinity - 1, infinity + 1]),
        2 => (random.wide() % least_normal) >> random.below(8),
        3..=5 => float::encode(ty, random.pick(&NUMBERS)),
        6 => {
            let number = float::encode(ty, random.pick(&NUMBERS[1..]));
            nudge(random, number)
        }
        7 | 8 => float::encode(ty, random.below(64) as f64 / 4.0),
        9 => near_tie(random, ty),
        10 | 11 => random.wide() % infinity,
        _ => {
            let exponent = random.below(16) as i32 - 6;
            let fraction = random.wide() % least_normal;
            float::encode(ty, 2f64.powi(exponent)) | fraction
        }
    };
    if random.percent(40) { magnitude | ty.sign_bit() } else { magnitude }
}
