//! A cursor over the bytes of the text. There are no tokens: the parser asks for what it expects next.
//!
//! The cursor always rests on something significant, because each step also passes the blanks and comments after it.

use std::borrow::Cow;

use comber_mir::{Error, Loc, Result};

/// What follows a `%`, `@` or `!`, or precedes a label's colon. Text keeps its escapes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Name<'s> {
    Number(u32),
    Text(&'s str),
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Name::Number(number) => number.fmt(out),
            Name::Text(text) => text.fmt(out),
        }
    }
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// The bytes that start neither a blank nor a comment.
const SOLID_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], b' ' as usize + 1);
    while byte < table.len() {
        table[byte] = !matches!(byte as u8, b';' | b'/');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub(super) struct Lexer<'s> {
    source: &'s str,
    pos: usize,
    /// The location of the first byte.
    start: u32,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str, start: u32) -> Self {
        let mut lexer = Lexer { source, pos: 0, start };
        lexer.advance(source.len() - source.strip_prefix('\u{feff}').unwrap_or(source).len());
        lexer
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.start + self.pos as u32)
    }

    /// Goes to a place where the cursor has been, and returns the one that it leaves.
    pub fn seek(&mut self, loc: Loc) -> Loc {
        Loc(self.start + std::mem::replace(&mut self.pos, (loc.0 - self.start) as usize) as u32)
    }

    pub fn is_at_end(&self) -> bool {
        self.pos >= self.source.len()
    }

    #[inline(always)]
    pub fn rest(&self) -> &'s [u8] {
        self.source.as_bytes().get(self.pos..).unwrap_or(&[])
    }

    /// The byte `ahead` of the cursor, or zero past the end.
    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.source.as_bytes().get(self.pos + ahead).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    /// Passes `len` bytes and the blanks after them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        self.pos += len;
        match *self.rest() {
            [next, ..] if SOLID_BYTES[usize::from(next)] => {}
            [b' ', next, ..] if SOLID_BYTES[usize::from(next)] => self.pos += 1,
            _ => self.skip_blanks(),
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        loop {
            self.pos += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r')).count();
            match self.peek() {
                b';' | b'/' if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    /// Returns whether a whole comment was at the cursor.
    #[inline(never)]
    fn skip_comment(&mut self) -> bool {
        let end = match (self.peek(), self.peek_at(1)) {
            (b';', _) => Some(self.find(self.pos, |byte| (byte == b'\n') | (byte == b'\r'))),
            (_, b'*') => self.source[self.pos + 2..].find("*/").map(|len| self.pos + len + 4),
            _ => None,
        };
        end.inspect(|&end| self.pos = end).is_some()
    }

    /// The offset of the first wanted byte at or after `from`, or the end. In this shape, and if `wanted` has no
    /// branches, a chunk is tested in one vector register.
    #[inline(always)]
    fn find(&self, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let (chunks, tail) = self.source.as_bytes()[from..].as_chunks::<16>();
        for (index, chunk) in chunks.iter().enumerate() {
            let marks = u128::from_le_bytes(std::array::from_fn(|at| u8::from(wanted(chunk[at])).wrapping_neg()));
            if marks != 0 {
                return from + index * chunk.len() + (marks.trailing_zeros() / u8::BITS) as usize;
            }
        }
        self.source.len() - tail.iter().skip_while(|&&byte| !wanted(byte)).count()
    }

    /// Whether the cursor is on the first thing of a line.
    pub fn starts_line(&self) -> bool {
        matches!(self.source[..self.pos].bytes().rfind(|byte| !matches!(byte, b' ' | b'\t')), Some(b'\n' | b'\r'))
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(format_args!("`{}`", char::from(byte)))) }
    }

    /// Passes a comma, unless metadata follows it.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// Steps through a list that ends at `close`: whether another item follows.
    #[inline]
    pub fn list_continues(&mut self, close: u8, is_first: bool) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if !is_first && !self.eat(b',') {
            return Err(self.expected(format_args!("`,` or `{}`", char::from(close))));
        }
        Ok(true)
    }

    #[inline]
    fn word_at(&self, start: usize) -> &'s str {
        let rest = &self.source[start..];
        &rest[..rest.bytes().position(|byte| !WORD_BYTES[usize::from(byte)]).unwrap_or(rest.len())]
    }

    /// The keyword or number at the cursor; empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'s str {
        self.word_at(self.pos)
    }

    #[inline]
    pub fn word(&mut self) -> &'s str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes()) && !WORD_BYTES[usize::from(self.peek_at(word.len()))];
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    /// A word that `lookup` knows.
    #[inline]
    pub fn keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let word = self.peek_word();
        let value = lookup(word).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(value)
    }

    /// The digits that start `ahead` of the cursor, if they are a whole word and there are at most nine.
    #[inline(always)]
    pub fn small_number_at(&self, ahead: usize) -> Option<(u32, usize)> {
        let (rest, mut value) = (self.rest().get(ahead..)?, 0);
        for len in 0..10 {
            match rest.get(len).copied().unwrap_or(0) {
                digit @ b'0'..=b'9' => value = u32::wrapping_mul(value, 10).wrapping_add((digit - b'0').into()),
                next => return (len > 0 && !WORD_BYTES[usize::from(next)]).then_some((value, ahead + len)),
            }
        }
        None
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let (value, len) = match self.small_number_at(0) {
            Some((value, len)) => (value.into(), len),
            None => (self.peek_word().parse().map_err(|_| self.expected("a number"))?, self.peek_word().len()),
        };
        let value = T::try_from(value).map_err(|_| Error::unsupported(self.loc(), "a number this large"))?;
        self.advance(len);
        Ok(value)
    }

    /// The characters that a float literal may have.
    pub fn float_text(&mut self) -> &'s str {
        let len = self.rest().iter().take_while(|&&byte| WORD_BYTES[usize::from(byte)] || byte == b'+').count();
        let text = &self.source[self.pos..self.pos + len];
        self.advance(len);
        text
    }

    /// A quoted string, with its escapes.
    pub fn string(&mut self) -> Result<&'s str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let end = self.find(self.pos + 1, |byte| byte == b'"');
        if end == self.source.len() {
            return Err(Error::new(self.loc(), "the string does not end"));
        }
        let text = &self.source[self.pos + 1..end];
        self.advance(text.len() + 2);
        Ok(text)
    }

    /// The name after the one-byte sigil at the cursor.
    #[inline(always)]
    pub fn sigil_name(&mut self) -> Result<Name<'s>> {
        self.pos += 1;
        self.name()
    }

    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'s>> {
        let Some((number, len)) = self.small_number_at(0) else { return self.text_name() };
        self.advance(len);
        Ok(Name::Number(number))
    }

    #[inline(never)]
    fn text_name(&mut self) -> Result<Name<'s>> {
        match self.peek_word() {
            "" if self.peek() == b'"' => self.string().map(Name::Text),
            "" => Err(self.expected("a name")),
            word => {
                self.advance(word.len());
                Ok(Name::Text(word))
            }
        }
    }

    /// Passes a label and its colon, if one is next.
    pub fn label(&mut self) -> Option<Name<'s>> {
        let mut ahead = *self;
        let starts_name = self.peek() == b'"' || WORD_BYTES[usize::from(self.peek())];
        let name = starts_name.then(|| ahead.name().ok())?.filter(|_| ahead.eat(b':'))?;
        *self = ahead;
        Some(name)
    }

    /// Whether the text so far ends in the parameters of a variadic function.
    pub fn follows_ellipsis(&self) -> bool {
        self.source[..self.pos].trim_end().strip_suffix(')').is_some_and(|text| text.trim_end().ends_with("..."))
    }

    /// Passes everything from `open` to the `close` that matches it.
    #[inline]
    pub fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        if self.peek() != open {
            return self.expect(open);
        }
        let (start, mut depth) = (self.loc(), 0u32);
        let matters = |byte| (byte == open) | (byte == close) | (byte == b'"') | (byte == b';') | (byte == b'/');
        loop {
            self.pos = self.find(self.pos, matters);
            match self.peek() {
                0 => return Err(Error::new(start, format!("this `{}` is never closed", char::from(open)))),
                b'"' => drop(self.string()?),
                b';' => self.skip_blanks(),
                b'/' if self.peek_at(1) == b'*' && self.source[self.pos + 2..].contains("*/") => self.skip_blanks(),
                b'/' => return Err(self.expected("an operand")),
                byte => {
                    depth = if byte == open { depth + 1 } else { depth - 1 };
                    self.advance(1);
                    if depth == 0 {
                        return Ok(());
                    }
                }
            }
        }
    }

    /// Passes a word, a string or one character.
    pub fn skip_token(&mut self) -> Result<()> {
        match self.peek_word().len() {
            0 if self.peek() == b'"' => drop(self.string()?),
            0 => self.advance(self.source[self.pos..].chars().next().map_or(0, char::len_utf8)),
            len => self.advance(len),
        }
        Ok(())
    }

    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        let found = match (self.peek_word(), self.source[self.pos..].chars().next()) {
            (_, None) => "the end of the input".to_string(),
            ("", Some(sigil @ ('%' | '@' | '!' | '#'))) => format!("`{sigil}{:.40}`", self.word_at(self.pos + 1)),
            ("", Some(other)) => format!("`{}`", other.escape_debug()),
            (word, _) => format!("`{word:.40}`"),
        };
        Error::new(self.loc(), format!("expected {what}, found {found}"))
    }
}

/// The bytes of a string, in which `\\` is a backslash and `\XX` a byte in hexadecimal.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let Some(&first) = rest.first() {
        let (byte, len) = match *rest {
            [b'\\', b'\\', ..] => (first, 2),
            [b'\\', high, low, ..] => hex(high).zip(hex(low)).map_or((first, 1), |(high, low)| (high << 4 | low, 3)),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    bytes
}

pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if text.contains('\\') { String::from_utf8_lossy(&unescape(text)).into_owned().into() } else { text.into() }
}

pub(super) fn unescape_text(text: &str) -> String {
    unescaped(text).into_owned()
}
