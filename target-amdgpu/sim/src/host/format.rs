//! The formats of C's `printf`, with OpenCL's vectors.

use super::{MAX_PRINTED, c_string, number};
use crate::semantics::float::Format;
use crate::semantics::{low_mask, sign_extend};

/// A larger width or precision counts as this one.
const MAX_WIDTH: usize = 4096;
const DEFAULT_PRECISION: usize = 6;

/// Gives the arguments in turn, until there are no more.
pub(super) trait Arguments {
    /// The bytes of a number or a vector.
    fn value(&mut self) -> Option<&[u8]>;
    fn string(&mut self) -> Option<&[u8]>;
}

/// Arguments of eight bytes each. A string is there in whole, and is padded to a multiple of that.
pub(super) struct Slots<'a>(pub &'a [u8]);

impl<'a> Slots<'a> {
    pub fn next_string(&mut self) -> Option<&'a [u8]> {
        let string = c_string(self.0);
        self.0 = self.0.get((string.len() + 1).next_multiple_of(8)..)?;
        Some(string)
    }
}

impl Arguments for Slots<'_> {
    fn value(&mut self) -> Option<&[u8]> {
        self.0.split_off(..8)
    }

    fn string(&mut self) -> Option<&[u8]> {
        self.next_string()
    }
}

/// What follows a percent sign.
#[derive(Default)]
struct Specification {
    left_aligned: bool,
    zero_padded: bool,
    alternate: bool,
    /// What stands before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    elements: usize,
    integer_bits: u32,
    conversion: u8,
}

/// Appends the text. It ends early at a malformed specification, or where the arguments run out.
pub(super) fn print(mut format: &[u8], arguments: &mut impl Arguments, out: &mut Vec<u8>) {
    while let Some(&byte) = format.split_off_first() {
        if out.len() >= MAX_PRINTED {
            return;
        }
        if byte != b'%' || skip(&mut format, "%") {
            out.push(byte);
            continue;
        }
        let Some(specification) = Specification::parse(&mut format, arguments) else { return };
        if specification.print(arguments, out).is_none() {
            return;
        }
    }
}

fn skip(text: &mut &[u8], prefix: &str) -> bool {
    let Some(rest) = text.strip_prefix(prefix.as_bytes()) else { return false };
    *text = rest;
    true
}

fn digits(text: &mut &[u8]) -> usize {
    let mut value = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        value = (10 * value + usize::from(digit - b'0')).min(MAX_WIDTH);
        *text = rest;
    }
    value
}

/// A width or a precision, from the format or from the next argument.
fn amount(text: &mut &[u8], arguments: &mut impl Arguments) -> Option<isize> {
    if !skip(text, "*") {
        return Some(digits(text) as isize);
    }
    let limit = MAX_WIDTH as isize;
    Some((number(arguments.value()?) as i32 as isize).clamp(-limit, limit))
}

impl Specification {
    fn parse(text: &mut &[u8], arguments: &mut impl Arguments) -> Option<Specification> {
        const LENGTHS: [(&str, u32); 9] =
            [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("L", 64), ("j", 64), ("z", 64), ("t", 64)];
        let mut parsed = Specification::default();
        while let [flag, rest @ ..] = *text {
            match flag {
                b'-' => parsed.left_aligned = true,
                b'0' => parsed.zero_padded = true,
                b'#' => parsed.alternate = true,
                b'+' => parsed.plus = "+",
                b' ' if parsed.plus.is_empty() => parsed.plus = " ",
                b' ' => {}
                _ => break,
            }
            *text = rest;
        }
        let width = amount(text, arguments)?;
        parsed.width = width.unsigned_abs();
        parsed.left_aligned |= width < 0;
        if skip(text, ".") {
            parsed.precision = usize::try_from(amount(text, arguments)?).ok();
        }
        parsed.elements = if skip(text, "v") { digits(text).max(1) } else { 1 };
        parsed.integer_bits = LENGTHS.into_iter().find(|(length, _)| skip(text, length)).map_or(32, |(_, bits)| bits);
        parsed.conversion = *text.split_off_first()?;
        Some(parsed)
    }

    fn print(&self, arguments: &mut impl Arguments, out: &mut Vec<u8>) -> Option<()> {
        if self.conversion == b's' {
            let string = arguments.string()?;
            let length = self.precision.unwrap_or(usize::MAX).min(string.len());
            self.pad("", &string[..length], false, out);
            return Some(());
        }
        // A vector of three takes the room of four.
        let bytes = arguments.value()?;
        let size = (bytes.len() / self.elements.next_power_of_two()).max(1);
        for (index, element) in bytes.chunks(size).take(self.elements).enumerate() {
            if index > 0 {
                out.push(b',');
            }
            let bits = number(element);
            match self.conversion {
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => self.print_integer(bits, out),
                b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => self.print_float(float(bits, size), out),
                b'c' => self.pad("", &[bits as u8], false, out),
                b'p' if bits == 0 => self.pad("", b"(nil)", false, out),
                b'p' => self.pad("0x", format!("{bits:x}").as_bytes(), false, out),
                b'n' => {}
                _ => return None,
            }
        }
        Some(())
    }

    /// Fills up to the width. Zeros go between the prefix and the rest, if they `may_lead`.
    fn pad(&self, prefix: &str, rest: &[u8], may_lead: bool, out: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(prefix.len() + rest.len());
        let [before, zeros, after] = if self.left_aligned {
            [0, 0, missing]
        } else if self.zero_padded && may_lead {
            [0, missing, 0]
        } else {
            [missing, 0, 0]
        };
        out.extend(std::iter::repeat_n(b' ', before));
        out.extend(prefix.bytes());
        out.extend(std::iter::repeat_n(b'0', zeros));
        out.extend(rest);
        out.extend(std::iter::repeat_n(b' ', after));
    }

    fn print_integer(&self, bits: u64, out: &mut Vec<u8>) {
        let signed = sign_extend(bits, self.integer_bits);
        let unsigned = bits & low_mask(self.integer_bits);
        let marked = |mark| if self.alternate && unsigned != 0 { mark } else { "" };
        let (prefix, digits) = match self.conversion {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            b'X' => (marked("0X"), format!("{unsigned:X}")),
            _ => (if signed < 0 { "-" } else { self.plus }, signed.unsigned_abs().to_string()),
        };
        let digits = match self.precision {
            Some(0) if unsigned == 0 => String::new(),
            Some(precision) => format!("{digits:0>precision$}"),
            None => digits,
        };
        self.pad(prefix, digits.as_bytes(), self.precision.is_none(), out);
    }

    fn print_float(&self, value: f64, out: &mut Vec<u8>) {
        let magnitude = value.abs();
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let mut prefix = String::from(if value.is_sign_negative() { "-" } else { self.plus });
        let mut text = match self.conversion.to_ascii_lowercase() {
            _ if value.is_nan() => "nan".into(),
            _ if value.is_infinite() => "inf".into(),
            b'f' => self.fixed(magnitude, precision),
            b'e' => self.scientific(magnitude, precision),
            b'g' => self.shortest(magnitude, precision.max(1)),
            _ => {
                prefix.push_str("0x");
                self.hexadecimal(magnitude)
            }
        };
        if self.conversion.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            text.make_ascii_uppercase();
        }
        self.pad(&prefix, text.as_bytes(), value.is_finite(), out);
    }

    /// The point that the alternate form has even without digits after it.
    fn bare_point(&self, precision: usize) -> &'static str {
        if self.alternate && precision == 0 { "." } else { "" }
    }

    fn fixed(&self, magnitude: f64, precision: usize) -> String {
        format!("{magnitude:.precision$}{}", self.bare_point(precision))
    }

    fn scientific(&self, magnitude: f64, precision: usize) -> String {
        let (significand, exponent) = decimal_parts(magnitude, precision);
        format!("{significand}{}e{exponent:+03}", self.bare_point(precision))
    }

    /// `%g`, with this many significant digits.
    fn shortest(&self, magnitude: f64, digits: usize) -> String {
        let (_, exponent) = decimal_parts(magnitude, digits - 1);
        let text = if (-4..digits as isize).contains(&exponent) {
            self.fixed(magnitude, (digits as isize - 1 - exponent) as usize)
        } else {
            self.scientific(magnitude, digits - 1)
        };
        if self.alternate || !text.contains('.') {
            return text;
        }
        let (significand, tail) = text.split_at(text.find('e').unwrap_or(text.len()));
        format!("{}{tail}", significand.trim_end_matches('0').trim_end_matches('.'))
    }

    fn hexadecimal(&self, magnitude: f64) -> String {
        const DIGITS: usize = 13;
        let mantissa_bits = Format::F64.mantissa_bits();
        let mut significand = magnitude.to_bits() & low_mask(mantissa_bits);
        if magnitude.is_normal() {
            significand |= 1 << mantissa_bits;
        }
        let exponent =
            if magnitude == 0.0 { 0 } else { Format::F64.biased_exponent(magnitude).max(1) - Format::F64.bias() };
        let needed = DIGITS - (significand.trailing_zeros() as usize / 4).min(DIGITS);
        let precision = self.precision.unwrap_or(needed);
        let kept = precision.min(DIGITS);
        // Both numbers are exact as doubles.
        let rounded = (significand as f64 / (1u64 << (4 * (DIGITS - kept))) as f64).round_ties_even() as u64;
        let digits = format!("{rounded:0width$x}", width = kept + 1);
        let point = if precision > 0 { "." } else { self.bare_point(0) };
        format!("{}{point}{:0<precision$}p{exponent:+}", &digits[..1], &digits[1..])
    }
}

/// The significand, with `precision` digits after its point, and the power of ten.
fn decimal_parts(magnitude: f64, precision: usize) -> (String, isize) {
    let text = format!("{magnitude:.precision$e}");
    let (significand, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (significand.into(), exponent.parse().expect("an exponent is a number"))
}

/// The value of a float of `size` bytes.
fn float(bits: u64, size: usize) -> f64 {
    match size {
        2 => Format::F16.widen(bits),
        4 => Format::F32.widen(bits),
        _ => f64::from_bits(bits),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, words: &[u64]) -> String {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut out = Vec::new();
        print(format.as_bytes(), &mut Slots(&bytes), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn integers_are_printed_as_c_does() {
        let minus_42 = -42i64 as u64;
        assert_eq!(
            printed("%d|%5u|%-5x|%#06X|%#o|%+.4i", &[minus_42, 7, 255, 255, 8, 3]),
            "-42|    7|ff   |0X00FF|010|+0003"
        );
        assert_eq!(printed("%hhu %u %llu %05d", &[minus_42; 4]), "214 4294967254 18446744073709551574 -0042");
        assert_eq!(printed("%*d|%.0d|%c|%p|%p|100%%", &[-3i64 as u64, 1, 0, 65, 0, 16]), "1  ||A|(nil)|0x10|100%");
    }

    #[test]
    fn floats_are_printed_as_c_does() {
        let each = |format: &str, value: f64| printed(format, &[value.to_bits(); 4]);
        assert_eq!(each("%f %.0f %e %g", 2.5), "2.500000 2 2.500000e+00 2.5");
        assert_eq!(each("%g %G %#.3g %09.2f", -1e-5), "-1e-05 -1E-05 -1.00e-05 -00000.00");
        assert_eq!(each("%g %.7g %a %.1A", 999_999.5), "1e+06 999999.5 0x1.e847fp+19 0X1.FP+19");
        assert_eq!(each("%a %g % f %#.0e", 0.0), "0x0p+0 0  0.000000 0.e+00");
        assert_eq!(each("%05f %F", f64::INFINITY), "  inf INF");
    }

    #[test]
    fn strings_take_whole_slots_and_the_text_ends_with_the_arguments() {
        let eight = u64::from_le_bytes(*b"abcdefgh");
        assert_eq!(printed("%s %4.2s %d, then %d more", &[eight, 0, 0x636261, 5]), "abcdefgh   ab 5, then ");
    }
}
