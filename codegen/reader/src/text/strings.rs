//! The escapes in quoted strings and names: `\\` is a backslash, and `\XX` is a byte in hexadecimal.

use std::borrow::Cow;

/// The bytes that a string stands for. A backslash that starts no escape stands for itself.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        match *rest {
            [] => return bytes,
            [b'\\', b'\\', ref after @ ..] => {
                bytes.push(b'\\');
                rest = after;
            }
            [b'\\', high, low, ref after @ ..] if let Some(byte) = hexadecimal_byte(high, low) => {
                bytes.push(byte);
                rest = after;
            }
            [byte, ref after @ ..] => {
                bytes.push(byte);
                rest = after;
            }
        }
    }
}

fn hexadecimal_byte(high: u8, low: u8) -> Option<u8> {
    let high = char::from(high).to_digit(16)?;
    let low = char::from(low).to_digit(16)?;
    Some((16 * high + low) as u8)
}

/// The text that a string stands for. Bytes that are not UTF-8 are replaced.
#[inline]
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if text.is_empty() || memchr::memchr(b'\\', text.as_bytes()).is_none() {
        return text.into();
    }
    String::from_utf8_lossy(&unescape(text)).into_owned().into()
}

/// As [`unescaped`], but always owned.
pub(super) fn unescape_text(text: &str) -> String {
    unescaped(text).into_owned()
}
