//! Float arithmetic in every format and rounding mode.
//!
//! Every float is computed on as an `f64`. For the narrow formats, sums are rounded to odd, so that the one rounding
//! in [`Format::narrow`] is right in every rounding mode. Doubles use the host when rounding to nearest, and software
//! otherwise.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::float::{Format, NanRule, Rounding, is_signalling, power_of_two, quiet};

/// A value as a fraction times a power of two.
pub(crate) struct Decomposed {
    /// Its magnitude is in [0.5, 1), unless the value is zero or not finite.
    pub fraction: f64,
    pub exponent: i32,
}

pub(crate) fn frexp(value: f64) -> Decomposed {
    if value == 0.0 || !value.is_finite() {
        return Decomposed { fraction: value, exponent: 0 };
    }
    let mut exponent = 0;
    let fraction = to_soft(value).frexp(&mut exponent);
    Decomposed { fraction: from_soft(fraction), exponent }
}

/// The minimum of IEEE 754-2019, which gives a NaN if either source is one.
pub(crate) fn minimum(a: f64, b: f64) -> f64 {
    propagated_nan(a, b).unwrap_or(std::cmp::min_by(a, b, f64::total_cmp))
}

/// The maximum of IEEE 754-2019.
pub(crate) fn maximum(a: f64, b: f64) -> f64 {
    propagated_nan(a, b).unwrap_or(std::cmp::max_by(a, b, f64::total_cmp))
}

/// A signalling NaN goes before a quiet one.
fn propagated_nan(a: f64, b: f64) -> Option<f64> {
    if is_signalling(b) && !is_signalling(a) {
        return Some(quiet(b));
    }
    [a, b].into_iter().find(|value| value.is_nan()).map(quiet)
}

fn to_soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn from_soft(value: Double) -> f64 {
    f64::from_bits(value.to_bits() as u64)
}

/// How one instruction computes. Its results still have to be narrowed to `format`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Arithmetic {
    pub format: Format,
    pub rounding: Rounding,
    pub nans: NanRule,
}

impl Arithmetic {
    pub const fn nearest(format: Format) -> Self {
        Arithmetic { format, rounding: Rounding::Nearest, nans: NanRule::SignallingWins }
    }

    fn soft_rounding(self) -> Round {
        match self.rounding {
            Rounding::Nearest => Round::NearestTiesToEven,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        }
    }

    #[inline]
    pub fn add(self, a: f64, b: f64) -> f64 {
        match (self.format, self.rounding) {
            // A double has enough spare bits that rounding a narrow sum twice to nearest does no harm.
            (_, Rounding::Nearest) => a + b,
            (Format::F64, _) => from_soft(to_soft(a).add_r(to_soft(b), self.soft_rounding()).value),
            _ => self.add_to_odd(a, b),
        }
    }

    #[inline]
    pub fn mul(self, a: f64, b: f64) -> f64 {
        if self.format == Format::F64 && self.rounding != Rounding::Nearest {
            from_soft(to_soft(a).mul_r(to_soft(b), self.soft_rounding()).value)
        } else {
            a * b
        }
    }

    #[inline]
    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        match (self.format, self.rounding) {
            (Format::F64, Rounding::Nearest) => a.mul_add(b, c),
            (Format::F64, _) => from_soft(to_soft(a).mul_add_r(to_soft(b), to_soft(c), self.soft_rounding()).value),
            _ => self.add_to_odd(a * b, c),
        }
    }

    /// `(a * b + c) * 2^scale`, rounded once even where the result is denormal.
    pub fn scaled_fma(self, a: f64, b: f64, c: f64, scale: i32) -> f64 {
        if self.format != Format::F64 {
            return self.fma(a, b, c) * power_of_two(scale);
        }
        let [a, b, c]: [Quad; 3] = [a, b, c].map(|value| to_soft(value).convert(&mut false).value);
        let rounded = a.mul_add_r(b, c, self.soft_rounding());
        // An inexact sum is rounded to odd, so that the second rounding is the only one that counts.
        let sum = if rounded.status.contains(Status::INEXACT) {
            Quad::from_bits(a.mul_add_r(b, c, Round::TowardZero).value.to_bits() | 1)
        } else {
            rounded.value
        };
        from_soft(sum.scalbn(scale).convert_r(self.soft_rounding(), &mut false).value)
    }

    pub fn ldexp(self, value: f64, exponent: i32) -> f64 {
        /// Beyond the range of any narrow format, and within a double's.
        const FAR: i32 = 400;
        if self.format == Format::F64 {
            from_soft(to_soft(value).scalbn_r(exponent, self.soft_rounding()))
        } else {
            value * power_of_two(exponent.clamp(-FAR, FAR))
        }
    }

    /// Rounds an intermediate result to the format and flushes it, as the unfused multiply-adds do.
    pub fn round_and_flush(self, value: f64) -> f64 {
        self.format.widen(self.format.flush(self.format.narrow(value, self.rounding)))
    }

    #[inline]
    fn add_to_odd(self, a: f64, b: f64) -> f64 {
        let sum = a + b;
        if sum == 0.0 && self.rounding == Rounding::Down {
            return -(-a - b);
        }
        // Knuth's two-sum gives the exact error.
        let b_part = sum - a;
        let error = (a - (sum - b_part)) + (b - b_part);
        if error == 0.0 || !sum.is_finite() {
            return sum;
        }
        let was_rounded_away = (error < 0.0) != (sum < 0.0);
        let truncated = if was_rounded_away { sum.to_bits() - 1 } else { sum.to_bits() };
        f64::from_bits(truncated | 1)
    }

    #[inline]
    pub fn min(self, a: f64, b: f64) -> f64 {
        self.select(a, b, a.total_cmp(&b).is_lt())
    }

    #[inline]
    pub fn max(self, a: f64, b: f64) -> f64 {
        self.select(a, b, a.total_cmp(&b).is_gt())
    }

    #[inline]
    fn select(self, a: f64, b: f64, prefer_a: bool) -> f64 {
        if !a.is_nan() && !b.is_nan() {
            if prefer_a { a } else { b }
        } else if self.nans == NanRule::SignallingWins && is_signalling(a) {
            quiet(a)
        } else if self.nans == NanRule::SignallingWins && is_signalling(b) {
            quiet(b)
        } else if b.is_nan() {
            if self.nans == NanRule::NumberWins { quiet(a) } else { a }
        } else {
            b
        }
    }

    pub fn median(self, a: f64, b: f64, c: f64) -> f64 {
        if a.is_nan() || b.is_nan() || c.is_nan() {
            return self.min(self.min(a, b), c);
        }
        match self.max(self.max(a, b), c) {
            largest if largest == a => self.max(b, c),
            largest if largest == b => self.max(a, c),
            _ => self.max(a, b),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_precision_fma_agrees_with_software_in_every_rounding_mode() {
        use rustc_apfloat::ieee::Single;
        let mut state = 1u64;
        let mut random = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            // Sparse mantissas make ties and exact cancellation likely.
            let mask = if state & (1 << 20) == 0 { 0xffff_ffff } else { 0xc1c0_0801 };
            (state >> 32) & mask
        };
        for rounding in [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::TowardZero] {
            let arithmetic = Arithmetic { rounding, ..Arithmetic::nearest(Format::F32) };
            for _ in 0..50_000 {
                let bits = [random(), random(), random()];
                let [a, b, c] = bits.map(|bits| Single::from_bits(bits.into()));
                let expected = a.mul_add_r(b, c, arithmetic.soft_rounding()).value;
                let [a, b, c] = bits.map(|bits| Format::F32.widen(bits));
                let found = Format::F32.narrow(arithmetic.fma(a, b, c), rounding);
                assert!(expected.is_nan() || u128::from(found) == expected.to_bits(), "{bits:x?} {rounding:?}");
            }
        }
    }
}
