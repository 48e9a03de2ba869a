//! As much of the Itanium mangling as tells one OpenCL builtin from another: the name and the first parameter.

use comber_mir::Type;

/// The letters of `bool` and of the unsigned integers.
const UNSIGNED: [char; 6] = ['b', 'h', 't', 'j', 'm', 'y'];

pub(super) struct Demangled<'n> {
    pub name: &'n str,
    /// The type of the first parameter, or of what it points to.
    pub first: Option<Type>,
    /// Whether that is made of unsigned integers.
    pub is_unsigned: bool,
}

/// A name without mangling stands for itself.
pub(super) fn demangle(symbol: &str) -> Demangled<'_> {
    let Some((name, mut rest)) = symbol.strip_prefix("_Z").and_then(counted) else {
        return Demangled { name: symbol, first: None, is_unsigned: false };
    };
    while let Some(inner) = past_qualifier(rest) {
        rest = inner;
    }
    let vector = rest.strip_prefix("Dv").and_then(|rest| rest.split_once('_'));
    let (lanes, element) =
        vector.and_then(|(lanes, element)| Some((lanes.parse().ok()?, element))).unwrap_or((0, rest));
    let first = match element.as_bytes() {
        [b'a' | b'c' | b'h', ..] => Some(Type::I8),
        [b's' | b't', ..] => Some(Type::I16),
        [b'i' | b'j', ..] => Some(Type::I32),
        [b'l' | b'm' | b'x' | b'y', ..] => Some(Type::I64),
        [b'D', b'h' | b'F', ..] => Some(Type::F16),
        [b'f', ..] => Some(Type::F32),
        [b'd', ..] => Some(Type::F64),
        _ => None,
    };
    let is_unsigned = element.starts_with(UNSIGNED);
    Demangled { name, first: first.map(|element| element.vector(lanes)), is_unsigned }
}

/// A name after its length, and what follows it.
fn counted(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok()?)
}

/// Passes the mark of a pointer, or a qualifier such as an address space or `_Atomic`.
fn past_qualifier(text: &str) -> Option<&str> {
    text.strip_prefix(['P', 'K', 'V', 'r']).or_else(|| Some(counted(text.strip_prefix('U')?)?.1))
}

/// The type that the first pointer of a mangled name points to.
pub(super) fn first_pointee(symbol: &str) -> Option<Type> {
    let (_, parameters) = counted(symbol.strip_prefix("_Z")?)?;
    demangle(&format!("_Z1f{}", &parameters[parameters.find('P')?..])).first
}

/// Whether the second of two vectors of integers is unsigned. One of the first's type is spelled `S_`.
pub(super) fn is_second_unsigned(symbol: &str) -> bool {
    symbol.strip_suffix("S_").unwrap_or(symbol).ends_with(UNSIGNED)
}
