//! Float literals, in the spellings of every supported version of LLVM.

use comber_mir::Type;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// LLVM wants the point, but tinygrad writes numbers as Python does: `1e-05`.
const MARKS_OF_A_FLOAT: [char; 2] = ['.', 'e'];

/// The bits of a literal of the scalar type `ty`. `payload` is the number in parentheses after a NaN.
pub(super) fn literal(ty: Type, text: &str, payload: Option<u128>) -> Option<u128> {
    if let Some(digits) = digits_of_bits(ty, text) {
        let bits = u128::from_str_radix(digits, 16).ok()?;
        return if bits <= ty.element_mask() { Some(bits) } else { None };
    }
    // The standard library reads decimals much faster than the general code does.
    let is_decimal = is_number(text.trim_start_matches(['+', '-'])) && !text.contains('x');
    match ty {
        Type::F32 if is_decimal => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        Type::F64 if is_decimal => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
        Type::F16 => in_format::<Half>(text, payload),
        Type::BF16 => in_format::<BFloat>(text, payload),
        Type::F32 => in_format::<Single>(text, payload),
        _ => in_format::<Double>(text, payload),
    }
}

/// The hexadecimal digits of a literal that spells out the bits of a `ty`.
fn digits_of_bits(ty: Type, text: &str) -> Option<&str> {
    match text.split_at_checked("f0x".len())? {
        ("f0x", digits) => Some(digits),
        ("0xH", digits) if ty == Type::F16 => Some(digits),
        ("0xR", digits) if ty == Type::BF16 => Some(digits),
        _ => None,
    }
}

/// Whether a literal without its sign is a float in digits, rather than an integer, an infinity or a NaN.
fn is_number(magnitude: &str) -> bool {
    magnitude.starts_with(|first: char| first.is_ascii_digit()) && magnitude.contains(MARKS_OF_A_FLOAT)
}

fn in_format<F: Float>(text: &str, payload: Option<u128>) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    if let Some(bits) = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
        return from_double_bits::<F>(bits);
    }
    let magnitude = match text.strip_prefix(['+', '-']).unwrap_or(text) {
        "inf" => F::INFINITY,
        "qnan" | "nan" => F::qnan(payload),
        "snan" => F::snan(payload),
        number if is_number(number) => number.parse().ok()?,
        _ => return None,
    };
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    Some(value.to_bits())
}

/// The old hexadecimal form gives any format's value as a double, which must convert exactly.
fn from_double_bits<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    if double.is_nan() {
        // A conversion would make a signalling NaN quiet.
        let fraction = u128::from(bits) & ((1 << (Double::PRECISION - 1)) - 1);
        let dropped = Double::PRECISION - F::PRECISION;
        if (fraction.trailing_zeros() as usize) < dropped {
            return None;
        }
        let infinity = if double.is_negative() { -F::INFINITY } else { F::INFINITY };
        return Some(infinity.to_bits() | (fraction >> dropped));
    }
    let mut is_inexact = false;
    let value: F = double.convert(&mut is_inexact).value;
    if is_inexact { None } else { Some(value.to_bits()) }
}
