//! NumPy arrays as flat bytes, and their comparison with what a kernel computed.

use std::fmt;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// A header may nest this deeply: a record within a record, whose field is an array, has six levels.
const MAX_NESTING: u32 = 6;

/// How the bytes of an array are compared. The number is an element's size in bytes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Element {
    Signed(usize),
    Unsigned(usize),
    F16,
    Bf16,
    F32,
    F64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

#[derive(Debug)]
pub(super) struct Array {
    pub element: Element,
    /// What the file has before the data.
    pub header: Vec<u8>,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Value {
    Integer(i128),
    Float(f64),
}

impl Element {
    /// Records, and anything else that is no number, are compared as bytes.
    fn of(dtype: &DType) -> Result<Element, &'static str> {
        let DType::Plain(plain) = dtype else { return Ok(Element::Unsigned(1)) };
        if plain.endianness() == Endianness::Big {
            return Err("the array is big-endian");
        }
        Ok(match (plain.type_char(), plain.size_field()) {
            (TypeChar::Int, size) => Element::Signed(size as usize),
            (TypeChar::Uint, size) => Element::Unsigned(size as usize),
            (TypeChar::Float, 2) => Element::F16,
            (TypeChar::Float, 4) | (TypeChar::Complex, 8) => Element::F32,
            (TypeChar::Float, 8) | (TypeChar::Complex, 16) => Element::F64,
            _ => Element::Unsigned(1),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Element::Signed(size) | Element::Unsigned(size) => size,
            Element::F16 | Element::Bf16 => 2,
            Element::F32 => 4,
            Element::F64 => 8,
        }
    }

    fn value(self, bytes: &[u8]) -> Value {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| (bits << u8::BITS) | u64::from(byte));
        match self {
            Element::Unsigned(_) => Value::Integer(bits.into()),
            Element::Signed(size) => {
                let unused = i128::BITS - u8::BITS * size as u32;
                Value::Integer((i128::from(bits) << unused) >> unused)
            }
            Element::F16 => Value::Float(half::f16::from_bits(bits as u16).into()),
            Element::Bf16 => Value::Float(half::bf16::from_bits(bits as u16).into()),
            Element::F32 => Value::Float(f32::from_bits(bits as u32).into()),
            Element::F64 => Value::Float(f64::from_bits(bits)),
        }
    }
}

impl Value {
    fn agrees_with(self, expected: Value, tolerance: Tolerance) -> bool {
        let is_near = |error: f64, expected: f64| error <= tolerance.absolute + tolerance.relative * expected.abs();
        match (self, expected) {
            (Value::Integer(found), Value::Integer(expected)) => {
                is_near(found.abs_diff(expected) as f64, expected as f64)
            }
            (Value::Float(found), Value::Float(expected)) => {
                if expected.is_nan() {
                    found.is_nan()
                } else if expected.is_infinite() {
                    found == expected
                } else {
                    found == expected || is_near((found - expected).abs(), expected)
                }
            }
            _ => false,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Integer(value) => write!(f, "{value}"),
            Value::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// The text of a file's header. Its length follows the version, in two bytes for version 1 and in four later.
fn header_text(file: &[u8]) -> Result<&[u8], &'static str> {
    let text = match *file.strip_prefix(b"\x93NUMPY").ok_or("this is not a NumPy file")? {
        [1, _, low, high, ref rest @ ..] => rest.get(..u16::from_le_bytes([low, high]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    };
    text.ok_or("the header is cut short")
}

/// The header's parser takes time that is exponential in how deeply it nests, and trusts its length.
fn check_header(file: &[u8]) -> Result<(), String> {
    let mut depth = 0u32;
    let mut open_quote = None;
    for &byte in header_text(file)? {
        match byte {
            b'\\' => return Err("the header has an escape".into()),
            _ if open_quote == Some(byte) => open_quote = None,
            _ if open_quote.is_some() => {}
            b'\'' | b'"' => open_quote = Some(byte),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("the header nests more than {MAX_NESTING} deep"));
        }
    }
    Ok(())
}

/// The size of the data that a header announces, unless that overflows.
fn data_size(header: &NpyHeader) -> Option<u64> {
    let element_size = header.dtype().num_bytes()? as u64;
    header.shape().iter().try_fold(element_size, |size, &extent| size.checked_mul(extent))
}

impl Array {
    pub fn parse(whole: &[u8]) -> Result<Array, Box<dyn std::error::Error>> {
        check_header(whole)?;
        let mut file = whole;
        let header = NpyHeader::from_reader(&mut file)?;
        if header.order() == Order::Fortran && header.shape().len() > 1 {
            return Err("the array is in Fortran order".into());
        }
        if data_size(&header) != Some(file.len() as u64) {
            return Err("the file's size does not match the array's shape".into());
        }
        let element = Element::of(&header.dtype())?;
        Ok(Array { element, header: whole[..whole.len() - file.len()].to_vec(), bytes: file.to_vec() })
    }

    /// Returns the number of values, or describes the first that differs.
    pub fn compare(&self, found: &[u8], tolerance: Tolerance) -> Result<usize, String> {
        if found.len() != self.bytes.len() {
            return Err(format!("has {} bytes, expected {}", found.len(), self.bytes.len()));
        }
        let element = self.element;
        let count = self.bytes.len() / element.size();
        let pairs = found.chunks(element.size()).zip(self.bytes.chunks(element.size()));
        let values = pairs.map(|(found, expected)| (element.value(found), element.value(expected)));
        let mut wrong = values.enumerate().filter(|(_, (found, expected))| !found.agrees_with(*expected, tolerance));
        match wrong.next() {
            None => Ok(count),
            Some((index, (found, expected))) => {
                Err(format!("index {index} is {found}, expected {expected} ({} of {count} differ)", wrong.count() + 1))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXACT: Tolerance = Tolerance { relative: 0.0, absolute: 0.0 };

    fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
    }

    fn floats(values: &[f32]) -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    #[test]
    fn floats_compare_as_values_within_the_tolerance() {
        let expected = Array::parse(&npy("<f4", "(4,)", &floats(&[f32::NAN, 0.0, 100.0, f32::INFINITY]))).unwrap();
        let found = floats(&[-f32::NAN, -0.0, 101.0, f32::INFINITY]);
        assert_eq!(expected.compare(&found, EXACT).unwrap_err(), "index 2 is 101.0, expected 100.0 (1 of 4 differ)");
        let loose = Tolerance { relative: 0.02, absolute: 0.0 };
        assert_eq!(expected.compare(&found, loose), Ok(4));
        assert!(expected.compare(&floats(&[f32::NAN, 0.0, 100.0, f32::MAX]), loose).is_err());
    }

    #[test]
    fn large_integers_compare_exactly() {
        let expected = Array::parse(&npy("<u8", "(1,)", &u64::MAX.to_le_bytes())).unwrap();
        assert!(expected.compare(&(u64::MAX - 1).to_le_bytes(), EXACT).is_err());
    }

    #[test]
    fn a_deep_header_is_refused_before_it_is_parsed() {
        let error = Array::parse(&npy("<f4", &"[".repeat(100), &[])).unwrap_err();
        assert_eq!(error.to_string(), "the header nests more than 6 deep");
    }

    #[test]
    fn unusable_arrays_are_refused() {
        for file in [npy("<f4", "(2,)", &[0; 4]), npy(">f4", "(1,)", &[0; 4]), b"text".to_vec()] {
            assert!(Array::parse(&file).is_err());
        }
    }
}
