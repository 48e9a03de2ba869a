//! The commonest phrases, in just the spelling that LLVM prints.
//!
//! Each function recognises a whole phrase at the start of a text, and also returns what follows it. It finds no errors:
//! for any other spelling it gives `None`, and the parser then reads the same text by the full grammar.

use comber_mir::{DataLayout, List, Type};

use super::lexer::{is_word_byte, small_number};

/// No type that is recognised here is as long as this, so its bytes need no tests for the end of the text.
const WINDOW: usize = 32;

/// The bytes that are looked at for a scalar type, with the one after it.
const SCALAR_WINDOW: usize = 8;

/// A scalar, a pointer, or a vector of fewer than 100 scalars.
#[inline(always)]
pub(super) fn simple_type<'t>(text: &'t [u8], layout: &DataLayout) -> Option<(Type, &'t [u8])> {
    let window: &[u8; WINDOW] = text.first_chunk()?;
    let (ty, len) = match window[0] {
        b'<' => vector(window)?,
        b'p' => pointer(window, layout)?,
        _ => {
            let (ty, len) = scalar(window.first_chunk()?)?;
            if is_word_byte(window[len]) {
                return None;
            }
            (ty, len)
        }
    };
    Some((ty, &text[len..]))
}

/// The type whose keyword these bytes start with, and the length of that.
#[inline(always)]
fn scalar(window: &[u8; SCALAR_WINDOW]) -> Option<(Type, usize)> {
    let spelled =
        |word: &str, ty: Type| if window.starts_with(word.as_bytes()) { Some((ty, word.len())) } else { None };
    match window {
        [b'i', b'3', b'2', ..] => Some((Type::I32, 3)),
        [b'i', b'6', b'4', ..] => Some((Type::I64, 3)),
        [b'i', b'1', b'6', ..] => Some((Type::I16, 3)),
        [b'i', b'1', ..] => Some((Type::I1, 2)),
        [b'i', b'8', ..] => Some((Type::I8, 2)),
        [b'f', ..] => spelled("float", Type::F32),
        [b'h', ..] => spelled("half", Type::F16),
        [b'b', ..] => spelled("bfloat", Type::BF16),
        [b'd', ..] => spelled("double", Type::F64),
        [b'v', ..] => spelled("void", Type::VOID),
        _ => None,
    }
}

#[inline(always)]
fn vector(window: &[u8; WINDOW]) -> Option<(Type, usize)> {
    let (lanes, element_start) = match *window {
        [_, ones @ b'1'..=b'9', b' ', b'x', b' ', ..] => (ones - b'0', "<4 x ".len()),
        [_, tens @ b'1'..=b'9', ones @ b'0'..=b'9', b' ', b'x', b' ', ..] => {
            (10 * (tens - b'0') + (ones - b'0'), "<16 x ".len())
        }
        _ => return None,
    };
    let (element, len) = scalar(window[element_start..].first_chunk()?)?;
    let end = element_start + len;
    if window[end] != b'>' || element == Type::VOID {
        return None;
    }
    Some((element.vector(lanes.into()), end + 1))
}

#[inline(always)]
fn pointer(window: &[u8; WINDOW], layout: &DataLayout) -> Option<(Type, usize)> {
    match *window.strip_prefix(b"ptr addrspace(")? {
        [digit @ b'0'..=b'9', b')', ..] => Some((layout.pointer(digit - b'0'), "ptr addrspace(0)".len())),
        _ => None,
    }
}

/// An integer in decimal that is a whole word, and that surely fits 64 bits.
#[inline]
pub(super) fn decimal(text: &[u8]) -> Option<(i64, &[u8])> {
    const MOST_DIGITS: usize = 18;
    let is_negative = text.starts_with(b"-");
    let digits = &text[usize::from(is_negative)..];
    let mut magnitude = 0i64;
    for (len, &byte) in digits.first_chunk::<{ MOST_DIGITS + 1 }>()?.iter().enumerate() {
        if !byte.is_ascii_digit() {
            let value = if is_negative { -magnitude } else { magnitude };
            return if len == 0 || is_word_byte(byte) { None } else { Some((value, &digits[len..])) };
        }
        magnitude = magnitude.wrapping_mul(10).wrapping_add((byte - b'0').into());
    }
    None
}

/// The number in the `%12 =` that starts a statement.
#[inline(always)]
pub(super) fn result_number(text: &[u8]) -> Option<(u32, &[u8])> {
    let digits = text.strip_prefix(b"%")?;
    let (number, len) = small_number(digits)?;
    Some((number, digits[len..].strip_prefix(b" =")?))
}

/// The elements of a shuffle's mask, such as `<i32 0, i32 poison>`, which are added to `mask`.
pub(super) fn shuffle_mask<'t>(text: &'t [u8], mask: &mut List<Option<u32>>) -> Option<&'t [u8]> {
    let mut rest = text.strip_prefix(b"<i32 ")?;
    loop {
        if let Some((index, len)) = small_number(rest) {
            mask.push(Some(index));
            rest = &rest[len..];
        } else {
            rest = rest.strip_prefix(b"poison")?;
            mask.push(None);
        }
        match rest.strip_prefix(b", i32 ") {
            Some(next) => rest = next,
            None => return rest.strip_prefix(b">"),
        }
    }
}
