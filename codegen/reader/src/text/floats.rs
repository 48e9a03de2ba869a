//! Float literals, in the spellings of every supported version of LLVM.

use comber_mir::Type;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// LLVM wants the point, but tinygrad writes numbers as Python does: `1e-05`.
const MARKS_OF_A_FLOAT: [char; 2] = ['.', 'e'];

/// The bits of a literal of the scalar type `ty`. `payload` is the number in parentheses after a NaN.
pub(super) fn literal(ty: Type, text: &str, payload: Option<u128>) -> Option<u128> {
    let raw = |digits: &str| u128::from_str_radix(digits, 16).ok().filter(|&bits| bits <= ty.element_mask());
    let is_decimal = text.trim_start_matches(['+', '-']).starts_with(|first: char| first.is_ascii_digit())
        && text.contains(MARKS_OF_A_FLOAT)
        && !text.contains('x');
    match (ty, text.split_at_checked(3)) {
        (_, Some(("f0x", digits))) | (Type::F16, Some(("0xH", digits))) | (Type::BF16, Some(("0xR", digits))) => {
            raw(digits)
        }
        (Type::F32, _) if is_decimal => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (Type::F64, _) if is_decimal => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
        (Type::F16, _) => in_format::<Half>(text, payload),
        (Type::BF16, _) => in_format::<BFloat>(text, payload),
        (Type::F32, _) => in_format::<Single>(text, payload),
        _ => in_format::<Double>(text, payload),
    }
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
        number if number.starts_with(|first: char| first.is_ascii_digit()) && number.contains(MARKS_OF_A_FLOAT) => {
            number.parse().ok()?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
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
        let infinity = if double.is_negative() { -F::INFINITY } else { F::INFINITY };
        return (fraction.trailing_zeros() as usize >= dropped).then(|| infinity.to_bits() | fraction >> dropped);
    }
    let mut is_inexact = false;
    let value: F = double.convert(&mut is_inexact).value;
    (!is_inexact).then(|| value.to_bits())
}
