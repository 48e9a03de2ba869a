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
    /// E4M3 as CDNA3 has it: no infinity, no -0, and one NaN.
    Fp8,
    /// E5M2 as CDNA3 has it, with the same exceptions.
    Bf8,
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

/// The MODE register (CDNA3 3.5, RDNA3 3.4.2).
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const DENORMALS_SHIFT: u32 = 4;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    pub const GPR_INDEXING: u32 = 1 << 27;
    // These are the two bits of a field for denormals.
    const KEEPS_INPUTS: u32 = 1;
    const KEEPS_RESULTS: u32 = 2;

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// Single precision has its own two-bit fields; half and double share theirs.
    fn field(self, shift: u32, format: Format) -> u32 {
        let shift = if format == Format::F32 { shift } else { shift + 2 };
        (self.0 >> shift) & 3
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
            Format::Fp8 | Format::Bf8 => 8,
            Format::F16 | Format::Bf16 => 16,
            Format::F32 => 32,
            Format::F64 => 64,
        }
    }

    pub const fn mantissa_bits(self) -> u32 {
        match self {
            Format::Fp8 => 3,
            Format::Bf8 => 2,
            Format::F16 => 10,
            Format::Bf16 => 7,
            Format::F32 => 23,
            Format::F64 => MANTISSA_BITS,
        }
    }

    pub const fn bias(self) -> i32 {
        match self {
            Format::Fp8 => 8,
            Format::Bf8 => 16,
            Format::F16 => 15,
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

    const fn is_ieee(self) -> bool {
        self.bits() > 8
    }

    pub const fn largest_finite(self) -> u64 {
        if self.is_ieee() { self.exponent_mask() - 1 } else { self.sign() - 1 }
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
        let magnitude = if self.is_ieee() && exponent == self.exponent_mask() {
            f64::INFINITY.to_bits() | fraction
        } else if exponent != 0 {
            power_of_two((exponent >> self.mantissa_bits()) as i32 - self.bias()).to_bits() | fraction
        } else if !self.is_ieee() && sign != 0 && mantissa == 0 {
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
        let infinity = if self.is_ieee() { sign | self.exponent_mask() } else { self.sign() };
        if !value.is_finite() {
            let payload = (value.to_bits() & MANTISSA) >> (MANTISSA_BITS - self.mantissa_bits());
            return if value.is_nan() && self.is_ieee() { infinity | payload.max(1) } else { infinity };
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
        } else if magnitude == 0 && !self.is_ieee() {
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
        for format in [Format::Fp8, Format::Bf8, Format::F16, Format::Bf16] {
            for bits in 0..1 << format.bits() {
                assert_eq!(format.narrow(format.widen(bits), Rounding::Nearest), bits, "{format:?} {bits:#x}");
            }
        }
    }

    #[test]
    fn eight_bit_formats_have_the_ranges_of_the_manual() {
        assert_eq!([0x7f, 0x01].map(|bits| Format::Fp8.widen(bits)), [240.0, power_of_two(-10)]);
        assert_eq!([0x7f, 0x01].map(|bits| Format::Bf8.widen(bits)), [57344.0, power_of_two(-17)]);
    }
}
