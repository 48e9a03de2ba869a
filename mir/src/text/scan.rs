//! Cuts a line of MIR at the punctuation that is outside brackets, quotes and comments.

/// The offsets of the bytes of a text that are at its top level. Brackets themselves are not.
struct TopLevel<'t> {
    text: &'t str,
    at: usize,
    depth: u32,
}

impl<'t> TopLevel<'t> {
    fn new(text: &'t str) -> Self {
        TopLevel { text, at: 0, depth: 0 }
    }

    fn skip_past(&mut self, end: &str) {
        self.at = match self.text[self.at..].find(end) {
            Some(distance) => self.at + distance + end.len(),
            None => self.text.len(),
        };
    }

    /// A brace that ends a line opens a bundle, and is no bracket.
    fn has_code_left(&self) -> bool {
        let rest = self.text[self.at..].trim_start();
        !rest.is_empty() && !rest.starts_with(';')
    }
}

impl Iterator for TopLevel<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            let index = self.at;
            let byte = *self.text.as_bytes().get(index)?;
            self.at += 1;
            match byte {
                b'"' => self.skip_past("\""),
                b'`' => self.skip_past("`"),
                b'/' if self.text[self.at..].starts_with('*') => {
                    self.at += 1;
                    self.skip_past("*/");
                }
                b'(' | b'[' | b'<' => self.depth += 1,
                b'{' if self.has_code_left() => self.depth += 1,
                b')' | b']' | b'>' | b'}' if self.depth > 0 => self.depth -= 1,
                _ if self.depth == 0 => return Some(index),
                _ => {}
            }
        }
    }
}

/// The empty text at the end of this one, which still has a place in the source.
pub(super) fn end_of(text: &str) -> &str {
    &text[text.len()..]
}

/// The text before and after the first top-level `separator`.
pub(super) fn cut<'t>(text: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    let at = TopLevel::new(text).find(|&at| text.as_bytes()[at..].starts_with(separator.as_bytes()))?;
    Some((text[..at].trim(), text[at + separator.len()..].trim()))
}

/// The parts between top-level commas.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let commas = TopLevel::new(text).filter(|&at| text.as_bytes()[at] == b',');
    let mut start = 0;
    let parts = commas.chain([text.len()]).map(move |end| {
        let part = &text[start..end];
        start = end + 1;
        part.trim()
    });
    parts.filter(|part| !part.is_empty())
}

/// The first word, and the rest.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    cut(text, " ").unwrap_or((text, end_of(text)))
}

/// The digits that `text` starts with, and the rest.
pub(super) fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The text before the first `separator`, and what follows that if there is one.
pub(super) fn split_suffix(text: &str, separator: char) -> (&str, Option<&str>) {
    match text.split_once(separator) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

/// What is between `prefix(` and `)`.
pub(super) fn argument<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    Some(text.strip_prefix(prefix)?.strip_prefix('(')?.strip_suffix(')')?.trim())
}
