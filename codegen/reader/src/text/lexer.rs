//! A cursor over the bytes of the text. There are no tokens: the parser asks for what it expects next.
//!
//! The cursor always rests on something significant, because each step also passes the blanks and comments after it.

use comber_mir::{Error, Loc, Result};

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// A number of this many digits always fits a `u32`.
const SMALL_NUMBER_DIGITS: usize = 9;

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

/// The bytes that a keyword, a number or an unquoted name may have.
const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// The bytes that start neither a blank nor a comment.
const SOLID_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b' ' as usize + 1;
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
        let mark_len = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        lexer.advance(mark_len);
        lexer
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.start + self.pos as u32)
    }

    /// Goes to a place where the cursor has been, and returns the one that it leaves.
    pub fn seek(&mut self, loc: Loc) -> Loc {
        let left = self.loc();
        self.pos = (loc.0 - self.start) as usize;
        left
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
            let may_start_comment = matches!(self.peek(), b';' | b'/');
            if !may_start_comment || !self.skip_comment() {
                return;
            }
        }
    }

    /// Passes a comment, and returns whether a whole one was at the cursor.
    #[inline(never)]
    fn skip_comment(&mut self) -> bool {
        if self.peek() == b';' {
            self.pos = self.find(self.pos, |byte| (byte == b'\n') | (byte == b'\r'));
            return true;
        }
        if let Some(inside) = self.source[self.pos..].strip_prefix("/*")
            && let Some(len) = inside.find("*/")
        {
            self.pos += "/*".len() + len + "*/".len();
            return true;
        }
        false
    }

    /// The offset of the first wanted byte at or after `from`, or the end. In this shape, and if `wanted` has no
    /// branches, a chunk is tested in one vector register.
    #[inline(always)]
    fn find(&self, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let (chunks, tail) = self.source.as_bytes()[from..].as_chunks::<16>();
        for (index, chunk) in chunks.iter().enumerate() {
            // Each wanted byte becomes all ones, and any other zero.
            let marks = u128::from_le_bytes(std::array::from_fn(|at| if wanted(chunk[at]) { u8::MAX } else { 0 }));
            if marks != 0 {
                return from + index * chunk.len() + (marks.trailing_zeros() / u8::BITS) as usize;
            }
        }
        self.source.len() - tail.iter().skip_while(|&&byte| !wanted(byte)).count()
    }

    /// Whether the cursor is on the first thing of a line.
    pub fn starts_line(&self) -> bool {
        let previous = self.source[..self.pos].bytes().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        matches!(previous, Some(b'\n' | b'\r'))
    }

    /// Passes this byte if it is next, and returns whether it was.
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

    /// Returns whether a list that ends at `close` has a first item. If not, it passes `close`.
    #[inline]
    pub fn list_has_items(&mut self, close: u8) -> bool {
        !self.eat(close)
    }

    /// Follows an item of a list. It passes a comma or `close`, and returns whether another item follows.
    #[inline]
    pub fn list_continues(&mut self, close: u8) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if !self.eat(b',') {
            return Err(self.expected(format_args!("`,` or `{}`", char::from(close))));
        }
        Ok(true)
    }

    #[inline]
    fn word_at(&self, start: usize) -> &'s str {
        let rest = &self.source[start..];
        let len = rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len());
        &rest[..len]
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
        let found = self.rest().starts_with(word.as_bytes()) && !is_word_byte(self.peek_at(word.len()));
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    /// Passes a word that `lookup` knows, and returns its meaning. An error says that `what` was expected.
    #[inline]
    pub fn keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let word = self.peek_word();
        let value = lookup(word).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(value)
    }

    /// The number that starts `ahead` of the cursor, if it is a whole word of at most nine digits. Also returns how far
    /// ahead of the cursor it ends.
    #[inline(always)]
    pub fn small_number_at(&self, ahead: usize) -> Option<(u32, usize)> {
        let rest = self.rest().get(ahead..)?;
        let mut value = 0u32;
        for len in 0..SMALL_NUMBER_DIGITS + 1 {
            let byte = rest.get(len).copied().unwrap_or(0);
            if !byte.is_ascii_digit() {
                let is_whole_word = len > 0 && !is_word_byte(byte);
                return if is_whole_word { Some((value, ahead + len)) } else { None };
            }
            value = value.wrapping_mul(10).wrapping_add((byte - b'0').into());
        }
        None
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let (value, len) = match self.small_number_at(0) {
            Some((value, len)) => (value.into(), len),
            None => {
                let word = self.peek_word();
                let value = word.parse().map_err(|_| self.expected("a number"))?;
                (value, word.len())
            }
        };
        let value = T::try_from(value).map_err(|_| Error::unsupported(self.loc(), "a number this large"))?;
        self.advance(len);
        Ok(value)
    }

    /// The characters that a float literal may have.
    pub fn float_text(&mut self) -> &'s str {
        let len = self.rest().iter().take_while(|&&byte| is_word_byte(byte) || byte == b'+').count();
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
        if self.peek() != b'"' && !is_word_byte(self.peek()) {
            return None;
        }
        let mut ahead = *self;
        let name = ahead.name().ok()?;
        if !ahead.eat(b':') {
            return None;
        }
        *self = ahead;
        Some(name)
    }

    /// Whether the text so far ends in the parameters of a variadic function.
    pub fn follows_ellipsis(&self) -> bool {
        let Some(params) = self.source[..self.pos].trim_end().strip_suffix(')') else { return false };
        params.trim_end().ends_with("...")
    }

    /// Passes everything from `open` to the `close` that matches it.
    #[inline]
    pub fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        if self.peek() != open {
            return self.expect(open);
        }
        let start = self.loc();
        let mut depth = 0u32;
        let matters = |byte| (byte == open) | (byte == close) | (byte == b'"') | (byte == b';') | (byte == b'/');
        loop {
            self.pos = self.find(self.pos, matters);
            match self.peek() {
                0 => return Err(Error::new(start, format!("this `{}` is never closed", char::from(open)))),
                b'"' => {
                    self.string()?;
                }
                b';' | b'/' => {
                    if !self.skip_comment() {
                        return Err(self.expected("an operand"));
                    }
                    self.skip_blanks();
                }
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
        if self.peek() == b'"' {
            self.string()?;
        } else if is_word_byte(self.peek()) {
            self.word();
        } else if let Some(character) = self.source[self.pos..].chars().next() {
            self.advance(character.len_utf8());
        }
        Ok(())
    }

    /// The error for what is at the cursor, where `what` should be.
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
