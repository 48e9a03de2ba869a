//! The attributes of a function.

/// A function's attributes as keys and values. One without a value, such as `noinline`, has an empty one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Each key, followed by its value. A kernel has dozens, so they share one string.
    text: String,
    spans: Vec<Span>,
}

/// Where one attribute is in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    start: usize,
    key_len: usize,
    end: usize,
}

impl Attributes {
    /// Adds an attribute, which overrides any earlier one with its key.
    #[inline]
    pub fn push(&mut self, key: &str, value: &str) {
        let start = self.text.len();
        self.text.push_str(key);
        if !value.is_empty() {
            self.text.push_str(value);
        }
        self.spans.push(Span { start, key_len: key.len(), end: self.text.len() });
    }

    /// Adds each of these keys and values.
    pub fn push_all(&mut self, pairs: &[(&str, &str)]) {
        self.text.reserve(pairs.iter().map(|(key, value)| key.len() + value.len()).sum());
        self.spans.reserve(pairs.len());
        for (key, value) in pairs {
            self.push(key, value);
        }
    }

    /// The value of the last attribute with this key.
    pub fn get(&self, key: &str) -> Option<&str> {
        let bytes = self.text.as_bytes();
        let has_key = |span: &&Span| span.key_len == key.len() && bytes[span.start..].starts_with(key.as_bytes());
        let span = self.spans.iter().rfind(has_key)?;
        Some(&self.text[span.start + span.key_len..span.end])
    }

    /// Each key with its value, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.spans.iter().map(|span| self.text[span.start..span.end].split_at(span.key_len))
    }

    /// Keeps the attributes whose keys pass a test.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        let old = std::mem::take(self);
        self.text.reserve(old.text.len());
        self.spans.reserve(old.spans.len());
        for (key, value) in old.iter().filter(|(key, _)| keep(key)) {
            self.push(key, value);
        }
    }
}
