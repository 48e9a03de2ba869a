//! As much of the Itanium mangling as tells one OpenCL builtin from another: the name and the first parameter.

use comber_mir::Type;

use super::Sign;

/// The letters of `bool` and of the unsigned integers.
const UNSIGNED: [char; 6] = ['b', 'h', 't', 'j', 'm', 'y'];

/// What a symbol says.
pub(super) struct Demangled<'n> {
    pub name: &'n str,
    /// The type of the first parameter, or of what it points to.
    pub first: Option<Type>,
    /// The sign of that type's elements.
    pub sign: Sign,
}

/// Reads a symbol. One without mangling is its own name.
pub(super) fn demangle(symbol: &str) -> Demangled<'_> {
    let Some((name, parameters)) = name_and_parameters(symbol) else {
        return Demangled { name: symbol, first: None, sign: Sign::Signed };
    };
    let (first, sign) = leading_type(parameters);
    Demangled { name, first, sign }
}

/// The type that the first pointer of a mangled name points to.
pub(super) fn first_pointee(symbol: &str) -> Option<Type> {
    let (_, parameters) = name_and_parameters(symbol)?;
    let start = parameters.find('P')?;
    let (pointee, _) = leading_type(&parameters[start..]);
    pointee
}

/// The sign of the second of two vectors of integers. One that has the type of the first is spelled `S_`.
pub(super) fn second_sign(symbol: &str) -> Sign {
    let spelled = symbol.strip_suffix("S_").unwrap_or(symbol);
    if spelled.ends_with(UNSIGNED) { Sign::Unsigned } else { Sign::Signed }
}

fn name_and_parameters(symbol: &str) -> Option<(&str, &str)> {
    counted(symbol.strip_prefix("_Z")?)
}

/// A name after its length, and what follows it.
fn counted(text: &str) -> Option<(&str, &str)> {
    let digit_count = text.find(|letter: char| !letter.is_ascii_digit())?;
    let (digits, rest) = text.split_at(digit_count);
    rest.split_at_checked(digits.parse().ok()?)
}

/// The number or the vector that the first parameter is or points to, and its sign.
fn leading_type(mut text: &str) -> (Option<Type>, Sign) {
    while let Some(inner) = past_qualifier(text) {
        text = inner;
    }
    let (lanes, spelled) = vector_length(text).unwrap_or((0, text));
    let element = match spelled.as_bytes() {
        [b'a' | b'c' | b'h', ..] => Some(Type::I8),
        [b's' | b't', ..] => Some(Type::I16),
        [b'i' | b'j', ..] => Some(Type::I32),
        [b'l' | b'm' | b'x' | b'y', ..] => Some(Type::I64),
        [b'D', b'h' | b'F', ..] => Some(Type::F16),
        [b'f', ..] => Some(Type::F32),
        [b'd', ..] => Some(Type::F64),
        _ => None,
    };
    let sign = if spelled.starts_with(UNSIGNED) { Sign::Unsigned } else { Sign::Signed };
    (element.map(|element| element.vector(lanes)), sign)
}

/// Passes the mark of a pointer, or a qualifier such as an address space or `_Atomic`.
fn past_qualifier(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix(['P', 'K', 'V', 'r']) {
        return Some(rest);
    }
    let (_, rest) = counted(text.strip_prefix('U')?)?;
    Some(rest)
}

/// The length of the vector that a text starts with, and what follows that length.
fn vector_length(text: &str) -> Option<(u16, &str)> {
    let (digits, rest) = text.strip_prefix("Dv")?.split_once('_')?;
    Some((digits.parse().ok()?, rest))
}
