//! Cuts a line of MIR at the punctuation that is outside brackets, quotes and comments.

/// The bytes of `text` that are at its top level, with their offsets. Brackets themselves are not.
fn top_level(text: &str) -> impl Iterator<Item = (usize, u8)> + '_ {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0u32);
    std::iter::from_fn(move || {
        loop {
            let (index, byte) = (at, *bytes.get(at)?);
            let skip_past =
                |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |found| from + found + end.len());
            at += 1;
            match byte {
                b'"' => at = skip_past(at, "\""),
                b'`' => at = skip_past(at, "`"),
                b'/' if bytes.get(at) == Some(&b'*') => at = skip_past(at + 1, "*/"),
                b'(' | b'[' | b'<' => depth += 1,
                b'{' if index + 1 < text.len()
                    && !text[at..].trim_start().starts_with(';')
                    && !text[at..].trim().is_empty() =>
                {
                    depth += 1
                }
                b')' | b']' | b'>' | b'}' if depth > 0 => depth -= 1,
                _ if depth == 0 => return Some((index, byte)),
                _ => {}
            }
        }
    })
}

/// The text before and after the first top-level `separator`.
pub(super) fn cut<'t>(text: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    let (at, _) = top_level(text).find(|&(at, _)| text.as_bytes()[at..].starts_with(separator.as_bytes()))?;
    Some((text[..at].trim(), text[at + separator.len()..].trim()))
}

/// The parts between top-level commas.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let ends = top_level(text).filter(|&(_, byte)| byte == b',').map(|(at, _)| at).chain([text.len()]);
    let mut start = 0;
    ends.map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim()).filter(|item| !item.is_empty())
}

/// The first word, and the rest.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    cut(text, " ").unwrap_or((text, &text[text.len()..]))
}

/// What is between `prefix(` and `)`.
pub(super) fn argument<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    Some(text.strip_prefix(prefix)?.strip_prefix('(')?.strip_suffix(')')?.trim())
}
