//! Float formats, rounding and the MODE register.

const SIGN: u64 = 1 << 63;
const MANTISSA_BITS: u32 = 52;
const MANTISSA: u64 = (1 << MANTISSA_BITS) - 1;
const QUIET: u64 = 1 << (MANTISSA_BITS - 1);
const BIAS: i32 = 1023;

/// The NaN that an invalid operation makes.
pub(crate) const DEFAULT_NAN: f64 = f64::from_bits(0xfff8 << 48);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// E2M1, with only finite values.
    Fp4,
    /// E2M3, with only finite values.
    Fp6,
    /// E3M2, with only finite values.
    Bf6,
    /// E4M3 as OCP has it: no infinity, and a NaN of each sign.
    Fp8,
    /// E5M2 as OCP has it, which follows IEEE 754.
    Bf8,
    /// E4M3 as CDNA3 has it: no infinity, no -0, and one NaN.
    Fp8Fnuz,
    /// E5M2 as CDNA3 has it, with the same exceptions.
    Bf8Fnuz,
    F16,
    Bf16,
    F32,
    F64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

/// The values that a format has besides the finite ones.
#[derive(PartialEq, Eq)]
enum Specials {
    /// The largest exponent stands for infinities and NaNs.
    Ieee,
    /// The largest magnitude stands for NaN.
    LargestIsNan,
    /// The encoding of -0 stands for NaN.
    NegativeZeroIsNan,
    None,
}

/// What a minimum or a maximum makes of NaNs. All prefer a number to a quiet one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NanRule {
    /// A signalling NaN gives a quiet one, as in IEEE 754-2008.
    SignallingWins,
    /// A signalling NaN counts as a quiet one, and stays as it is.
    Legacy,
    /// A number wins over any NaN, and two NaNs give a quiet one, as in IEEE 754-2019.
    NumberWins,
}

/// The MODE register (CDNA3 3.5, RDNA3 3.4.2, RDNA4 3.4.3).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mode {
    pub bits: u32,
    /// Whether [`Mode::IEEE`] and [`Mode::DX10_CLAMP`] mean anything.
    pub has_ieee_bits: bool,
}

impl Mode {
    pub const DENORMALS_SHIFT: u32 = 4;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    pub const GPR_INDEXING: u32 = 1 << 27;
    pub const SKIPS_VECTORS: u32 = 1 << 28;
    // These are the two bits of a field for denormals.
    const KEEPS_INPUTS: u32 = 1;
    const KEEPS_RESULTS: u32 = 2;

    pub fn has(self, bit: u32) -> bool {
        self.bits & bit != 0
    }

    pub fn nan_rule(self) -> NanRule {
        if !self.has_ieee_bits {
            NanRule::NumberWins
        } else if self.has(Mode::IEEE) {
            NanRule::SignallingWins
        } else {
            NanRule::Legacy
        }
    }

    /// Whether clamping turns a NaN into zero.
    pub fn clamps_nan(self) -> bool {
        !self.has_ieee_bits || self.has(Mode::DX10_CLAMP)
    }

    /// Whether an output modifier has any effect, given whether the result is flushed without it.
    pub fn scales_results(self, flushes: bool) -> bool {
        !self.has_ieee_bits || (flushes && !self.has(Mode::IEEE))
    }

    /// Single precision has its own two-bit fields; half and double share theirs.
    fn field(self, shift: u32, format: Format) -> u32 {
        let shift = if format == Format::F32 { shift } else { shift + 2 };
        (self.bits >> shift) & 3
    }

    pub fn rounding(self, format: Format) -> Rounding {
        match self.field(0, format) {
            0 => Rounding::Nearest,
            1 => Rounding::Up,
            2 => Rounding::Down,
            _ => Rounding::TowardZero,
        }
    }

    pub fn flushes_inputs(self, format: Format) -> bool {
        self.field(Self::DENORMALS_SHIFT, format) & Self::KEEPS_INPUTS == 0
    }

    pub fn flushes_results(self, format: Format) -> bool {
        self.field(Self::DENORMALS_SHIFT, format) & Self::KEEPS_RESULTS == 0
    }
}

impl Format {
    pub const fn bits(self) -> u32 {
        match self {
            Format::Fp4 => 4,
            Format::Fp6 | Format::Bf6 => 6,
            Format::Fp8 | Format::Bf8 | Format::Fp8Fnuz | Format::Bf8Fnuz => 8,
            Format::F16 | Format::Bf16 => 16,
            Format::F32 => 32,
            Format::F64 => 64,
        }
    }

    pub const fn mantissa_bits(self) -> u32 {
        match self {
            Format::Fp4 => 1,
            Format::Bf6 | Format::Bf8 | Format::Bf8Fnuz => 2,
            Format::Fp6 | Format::Fp8 | Format::Fp8Fnuz => 3,
            Format::F16 => 10,
            Format::Bf16 => 7,
            Format::F32 => 23,
            Format::F64 => MANTISSA_BITS,
        }
    }

    pub const fn bias(self) -> i32 {
        match self {
            Format::Fp4 | Format::Fp6 => 1,
            Format::Bf6 => 3,
            Format::Fp8 => 7,
            Format::Fp8Fnuz => 8,
            Format::Bf8 | Format::F16 => 15,
            Format::Bf8Fnuz => 16,
            Format::Bf16 | Format::F32 => 127,
            Format::F64 => BIAS,
        }
    }

    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    const fn exponent_mask(self) -> u64 {
        self.sign() - (1 << self.mantissa_bits())
    }

    const fn specials(self) -> Specials {
        match self {
            Format::Fp4 | Format::Fp6 | Format::Bf6 => Specials::None,
            Format::Fp8 => Specials::LargestIsNan,
            Format::Fp8Fnuz | Format::Bf8Fnuz => Specials::NegativeZeroIsNan,
            Format::Bf8 | Format::F16 | Format::Bf16 | Format::F32 | Format::F64 => Specials::Ieee,
        }
    }

    pub const fn largest_finite(self) -> u64 {
        match self.specials() {
            Specials::Ieee => self.exponent_mask() - 1,
            Specials::LargestIsNan => self.sign() - 2,
            Specials::NegativeZeroIsNan | Specials::None => self.sign() - 1,
        }
    }

    /// What a value that is too large becomes: an infinity, or else a NaN, or else the largest value.
    fn overflow(self, sign: u64) -> u64 {
        match self.specials() {
            Specials::Ieee => sign | self.exponent_mask(),
            Specials::LargestIsNan | Specials::None => sign | (self.sign() - 1),
            Specials::NegativeZeroIsNan => self.sign(),
        }
    }

    /// Applies MODE's FP16_OVFL to a result. Half precision keeps a true infinity, and the 8-bit formats do not.
    pub fn saturate(self, value: f64) -> f64 {
        let saturates = self.bits() == 8 || (self == Format::F16 && value.is_finite());
        if !saturates {
            return value;
        }
        let largest = self.widen(self.largest_finite());
        value.clamp(-largest, largest)
    }

    /// The exponent field of an encoding, in a format where it has at most eight bits.
    pub fn exponent_field(self, bits: u64) -> u8 {
        ((bits & self.exponent_mask()) >> self.mantissa_bits()) as u8
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// The exponent field that `value` has in this format.
    pub fn biased_exponent(self, value: f64) -> i32 {
        ((self.narrow(value, Rounding::Nearest) & self.exponent_mask()) >> self.mantissa_bits()) as i32
    }

    /// Turns a denormal into a zero of its sign.
    #[inline]
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.exponent_mask() == 0 { bits & self.sign() } else { bits }
    }

    /// The value of an encoding. A NaN keeps its payload, and stays signalling.
    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Format::F64 => f64::from_bits(bits),
            Format::F32 if !f32::from_bits(bits as u32).is_nan() => f32::from_bits(bits as u32).into(),
            _ => self.widen_fields(bits),
        }
    }

    #[inline]
    fn widen_fields(self, bits: u64) -> f64 {
        let sign = if bits & self.sign() != 0 { SIGN } else { 0 };
        let exponent = bits & self.exponent_mask();
        let mantissa = bits & ((1 << self.mantissa_bits()) - 1);
        let fraction = mantissa << (MANTISSA_BITS - self.mantissa_bits());
        let specials = self.specials();
        let magnitude = if specials == Specials::Ieee && exponent == self.exponent_mask() {
            f64::INFINITY.to_bits() | fraction
        } else if specials == Specials::LargestIsNan && (exponent | mantissa) > self.largest_finite() {
            f64::INFINITY.to_bits() | QUIET
        } else if exponent != 0 {
            power_of_two((exponent >> self.mantissa_bits()) as i32 - self.bias()).to_bits() | fraction
        } else if specials == Specials::NegativeZeroIsNan && sign != 0 && mantissa == 0 {
            DEFAULT_NAN.to_bits()
        } else {
            (mantissa as f64 * power_of_two(1 - self.bias() - self.mantissa_bits() as i32)).to_bits()
        };
        f64::from_bits(sign | magnitude)
    }

    /// Rounds a value to an encoding. A NaN keeps the top of its payload.
    #[inline]
    pub fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        match self {
            Format::F64 => value.to_bits(),
            Format::F32 if rounding == Rounding::Nearest && !value.is_nan() => (value as f32).to_bits().into(),
            _ => self.narrow_fields(value, rounding),
        }
    }

    fn narrow_fields(self, value: f64, rounding: Rounding) -> u64 {
        let negative = value.is_sign_negative();
        let sign = if negative { self.sign() } else { 0 };
        let infinity = self.overflow(sign);
        if !value.is_finite() {
            let payload = (value.to_bits() & MANTISSA) >> (MANTISSA_BITS - self.mantissa_bits());
            return if value.is_nan() && self.specials() == Specials::Ieee {
                infinity | payload.max(1)
            } else {
                infinity
            };
        }
        let own_exponent = (value.abs().to_bits() >> MANTISSA_BITS) as i32 - BIAS;
        let exponent = own_exponent.max(1 - self.bias());
        let units = value.abs() * power_of_two(self.mantissa_bits() as i32 - exponent);
        let away_from_zero = if negative { Rounding::Down } else { Rounding::Up };
        let away = rounding == away_from_zero;
        let whole = units as u64;
        let rest = units - whole as f64;
        let carry = match rounding {
            Rounding::Nearest => rest > 0.5 || (rest == 0.5 && whole % 2 == 1),
            _ => away && rest > 0.0,
        };
        // The leading one of a normal number carries into the exponent field.
        let mut magnitude = (((exponent + self.bias() - 1) as u64) << self.mantissa_bits()) + whole;
        if carry {
            magnitude += 1;
        }
        if magnitude > self.largest_finite() {
            if away || rounding == Rounding::Nearest { infinity } else { sign | self.largest_finite() }
        } else if magnitude == 0 && self.specials() == Specials::NegativeZeroIsNan {
            0
        } else {
            sign | magnitude
        }
    }
}

/// 2 to a power within the range of normal doubles.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + BIAS) as u64) << MANTISSA_BITS)
}

/// The value of a scale in the format E8M0 (CDNA4 7.2).
pub(crate) fn block_scale(exponent: u8) -> f64 {
    if exponent == u8::MAX { DEFAULT_NAN } else { power_of_two(i32::from(exponent) - Format::F32.bias()) }
}

/// Adds the top bits of `random` to the bits of single precision that the format drops, and truncates.
pub(crate) fn round_stochastically(format: Format, value: f64, random: u32) -> f64 {
    let fits = value.abs() <= format.widen(format.largest_finite());
    if !fits {
        return value;
    }
    let dropped_bits = Format::F32.mantissa_bits() - format.mantissa_bits();
    let noise = u64::from(random >> (32 - dropped_bits)) << (MANTISSA_BITS - Format::F32.mantissa_bits());
    let noisy = f64::from_bits(value.to_bits() + noise);
    format.widen(format.narrow(noisy, Rounding::TowardZero))
}

pub(crate) fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

pub(crate) fn quiet(value: f64) -> f64 {
    if value.is_nan() { f64::from_bits(value.to_bits() | QUIET) } else { value }
}

/// Replaces whatever NaN the host made by the GPU's: the first NaN among the inputs, made quiet.
#[inline]
pub(crate) fn propagate_nan(result: f64, inputs: &[f64]) -> f64 {
    if result.is_nan() {
        inputs.iter().copied().find(|input| input.is_nan()).map_or(DEFAULT_NAN, quiet)
    } else {
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_encoding_survives_widening() {
        use Format::*;
        for format in [Fp4, Fp6, Bf6, Fp8, Bf8, Fp8Fnuz, Bf8Fnuz, F16, Bf16] {
            for bits in 0..1 << format.bits() {
                assert_eq!(format.narrow(format.widen(bits), Rounding::Nearest), bits, "{format:?} {bits:#x}");
            }
        }
    }

    #[test]
    fn small_formats_have_the_ranges_of_the_manuals() {
        let range = |format: Format| [format.largest_finite(), 1].map(|bits| format.widen(bits));
        assert_eq!(range(Format::Fp8Fnuz), [240.0, power_of_two(-10)]);
        assert_eq!(range(Format::Bf8Fnuz), [57344.0, power_of_two(-17)]);
        assert_eq!(range(Format::Fp8), [448.0, power_of_two(-9)]);
        assert_eq!(range(Format::Bf8), [57344.0, power_of_two(-16)]);
        assert_eq!(range(Format::Fp6), [7.5, 0.125]);
        assert_eq!(range(Format::Bf6), [28.0, 0.0625]);
        assert_eq!(range(Format::Fp4), [6.0, 0.5]);
    }
}
