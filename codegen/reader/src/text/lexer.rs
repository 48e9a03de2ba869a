//! A cursor over the bytes of the text. There are no tokens: the parser asks for what it expects next.
//!
//! The cursor always rests on something significant, because each step also passes the blanks and comments after it.

use comber_mir::{Error, Loc, Result};
use memchr::{memchr, memchr2, memchr3, memmem, memrchr3};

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
pub(super) fn is_word_byte(byte: u8) -> bool {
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

#[inline(always)]
fn is_solid(byte: u8) -> bool {
    SOLID_BYTES[usize::from(byte)]
}

/// The bytes that neither open nor close a group, a string or a comment.
const FLAT_BYTES: [bool; 256] = {
    let mut table = [true; 256];
    let mut rest: &[u8] = b"()[]{}\";/";
    while let [byte, after @ ..] = rest {
        table[*byte as usize] = false;
        rest = after;
    }
    table
};

/// How many bytes at the start of a text are in a class. Within a chunk, none needs a test for the end of the text.
#[inline(always)]
fn run_len(text: &[u8], class: &[bool; 256]) -> usize {
    let mut len = 0;
    while let Some(chunk) = text[len..].first_chunk::<16>() {
        for (index, &byte) in chunk.iter().enumerate() {
            if !class[usize::from(byte)] {
                return len + index;
            }
        }
        len += chunk.len();
    }
    len + text[len..].iter().take_while(|&&byte| class[usize::from(byte)]).count()
}

/// The length of the word that a text starts with.
#[inline(never)]
fn word_len(text: &[u8]) -> usize {
    run_len(text, &WORD_BYTES)
}

/// The number that a text starts with, and its length, if it is a whole word of at most nine digits.
#[inline(always)]
pub(super) fn small_number(text: &[u8]) -> Option<(u32, usize)> {
    let Some(window) = text.first_chunk::<{ SMALL_NUMBER_DIGITS + 1 }>() else { return small_number_at_end(text) };
    let mut value = digit(window[0])?;
    for (len, &byte) in window.iter().enumerate().skip(1) {
        let Some(digit) = digit(byte) else { return if is_word_byte(byte) { None } else { Some((value, len)) } };
        value = value.wrapping_mul(10).wrapping_add(digit);
    }
    None
}

#[cold]
fn small_number_at_end(text: &[u8]) -> Option<(u32, usize)> {
    let word = &text[..word_len(text)];
    let value = word.iter().try_fold(0, |value, &byte| Some(10 * value + digit(byte)?))?;
    if word.is_empty() { None } else { Some((value, word.len())) }
}

#[inline(always)]
fn digit(byte: u8) -> Option<u32> {
    let value = u32::from(byte).wrapping_sub(b'0'.into());
    if value < 10 { Some(value) } else { None }
}

/// What follows the blanks and comments that a text starts with.
#[inline(never)]
fn after_blanks(mut text: &[u8]) -> &[u8] {
    // LLVM indents each instruction by two spaces.
    if let Some(rest @ &[next, ..]) = text.strip_prefix(b"\n  ")
        && is_solid(next)
    {
        return rest;
    }
    loop {
        match text {
            [b' ' | b'\n' | b'\t' | b'\r', rest @ ..] => text = after_spaces(rest),
            [b';' | b'/', ..] if let Some(rest) = after_comment(text) => text = rest,
            _ => return text,
        }
    }
}

/// Passes whole groups of spaces, such as those that pad the comment after a label.
#[inline(always)]
fn after_spaces(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.strip_prefix(&[b' '; 8]) {
        text = rest;
    }
    text
}

/// What follows the comment that a text starts with, if it has a whole one.
#[inline(never)]
fn after_comment(text: &[u8]) -> Option<&[u8]> {
    if text.starts_with(b";") {
        let len = memchr2(b'\n', b'\r', text).unwrap_or(text.len());
        return Some(&text[len..]);
    }
    let inside = text.strip_prefix(b"/*")?;
    let len = memmem::find(inside, b"*/")?;
    Some(&inside[len + "*/".len()..])
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'s> {
    /// The text from the cursor on.
    rest: &'s [u8],
    source: &'s str,
    /// The location just after the last byte.
    end: u32,
}

impl<'s> Lexer<'s> {
    /// A cursor at the start of a text whose first byte has the location `start`.
    pub fn new(source: &'s str, start: u32) -> Self {
        let mut lexer = Lexer { rest: source.as_bytes(), source, end: start + source.len() as u32 };
        let mark_len = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        lexer.advance(mark_len);
        lexer
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.end - self.rest.len() as u32)
    }

    #[inline]
    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    /// The `len` bytes that start `ahead` of the cursor.
    #[inline]
    fn text_at(&self, ahead: usize, len: usize) -> &'s str {
        let start = self.offset() + ahead;
        &self.source[start..start + len]
    }

    /// Goes to a place where the cursor has been, and returns the one that it leaves.
    pub fn seek(&mut self, loc: Loc) -> Loc {
        let left = self.loc();
        let offset = self.source.len() - (self.end - loc.0) as usize;
        self.rest = &self.source.as_bytes()[offset..];
        left
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    pub fn rest(&self) -> &'s [u8] {
        self.rest
    }

    /// The byte `ahead` of the cursor, or zero past the end.
    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.rest.get(ahead).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    /// Passes `len` bytes and the blanks after them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        self.resume(&self.rest[len..]);
    }

    /// Goes on at `rest`, which is a later part of the text, after any blanks there.
    #[inline(always)]
    pub fn resume(&mut self, rest: &'s [u8]) {
        self.rest = match *rest {
            [b' ', next, ..] if is_solid(next) => &rest[1..],
            [next, _, ..] if is_solid(next) => rest,
            _ => after_blanks(rest),
        };
    }

    /// Goes on at `rest`, which is a later part of the text and starts with something significant.
    #[inline(always)]
    pub fn go_to(&mut self, rest: &'s [u8]) {
        self.rest = rest;
    }

    /// Whether the cursor is on the first thing of a line.
    pub fn starts_line(&self) -> bool {
        let previous = self.source.as_bytes()[..self.offset()].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        matches!(previous, Some(b'\n' | b'\r'))
    }

    /// Passes this byte if it is next, and returns whether it was.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let Some(rest) = self.rest.strip_prefix(&[byte]) else { return false };
        self.resume(rest);
        true
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Error {
        self.expected(format_args!("`{}`", char::from(byte)))
    }

    /// Passes a comma, unless metadata follows it.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let before = self.rest;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            self.rest = before;
        }
        found
    }

    /// Returns whether a list that ends at `close` has a first item. If not, it passes `close`.
    #[inline]
    pub fn list_has_items(&mut self, close: u8) -> bool {
        !self.eat(close)
    }

    /// Follows an item of a list. It passes a comma or `close`, and returns whether another item follows.
    #[inline(always)]
    pub fn list_continues(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',') {
            return Ok(true);
        }
        if self.eat(close) { Ok(false) } else { Err(self.expected_in_list(close)) }
    }

    #[cold]
    fn expected_in_list(&self, close: u8) -> Error {
        self.expected(format_args!("`,` or `{}`", char::from(close)))
    }

    #[inline]
    fn word_at(&self, ahead: usize) -> &'s str {
        self.text_at(ahead, word_len(&self.rest[ahead..]))
    }

    /// The keyword or number at the cursor; empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'s str {
        self.word_at(0)
    }

    #[inline]
    pub fn word(&mut self) -> &'s str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(word.as_bytes()) else { return false };
        if rest.first().is_some_and(|&next| is_word_byte(next)) {
            return false;
        }
        self.resume(rest);
        true
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Error {
        self.expected(format_args!("`{word}`"))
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
        let (value, len) = small_number(self.rest.get(ahead..)?)?;
        Some((value, ahead + len))
    }

    #[inline]
    pub fn number<T: From<u32> + TryFrom<u64>>(&mut self) -> Result<T> {
        let Some((value, len)) = small_number(self.rest) else { return self.large_number() };
        self.advance(len);
        Ok(value.into())
    }

    #[cold]
    fn large_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let word = self.peek_word();
        let value: u64 = word.parse().map_err(|_| self.expected("a number"))?;
        let value = T::try_from(value).map_err(|_| Error::unsupported(self.loc(), "a number this large"))?;
        self.advance(word.len());
        Ok(value)
    }

    /// The characters that a float literal may have.
    pub fn float_text(&mut self) -> &'s str {
        let len = self.rest().iter().take_while(|&&byte| is_word_byte(byte) || byte == b'+').count();
        let text = self.text_at(0, len);
        self.advance(len);
        text
    }

    /// A quoted string, with its escapes.
    pub fn string(&mut self) -> Result<&'s str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let len = self.string_len()?;
        let text = self.text_at(1, len);
        self.advance(len + 2);
        Ok(text)
    }

    /// Passes a string that has no escapes, if one is next.
    #[inline]
    pub fn plain_string(&mut self) -> Option<&'s str> {
        let inside = self.rest.strip_prefix(b"\"")?;
        let len = memchr2(b'"', b'\\', inside)?;
        let rest = inside[len..].strip_prefix(b"\"")?;
        let text = self.text_at(1, len);
        self.resume(rest);
        Some(text)
    }

    /// The bytes between the quote at the cursor and the next.
    #[inline]
    fn string_len(&self) -> Result<usize> {
        memchr(b'"', &self.rest[1..]).ok_or_else(|| Error::new(self.loc(), "the string does not end"))
    }

    /// The name after the one-byte sigil at the cursor.
    #[inline(always)]
    pub fn sigil_name(&mut self) -> Result<Name<'s>> {
        self.rest = &self.rest[1..];
        self.name()
    }

    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'s>> {
        let Some((number, len)) = small_number(self.rest) else { return self.text_name() };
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
        let Some(params) = self.source[..self.offset()].trim_end().strip_suffix(')') else { return false };
        params.trim_end().ends_with("...")
    }

    /// Passes everything from the bracket `open` to the `close` that matches it.
    pub fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        if self.peek() != open {
            return self.expect(open);
        }
        let start = self.loc();
        let mut depth = 0u32;
        let mut rest = self.rest;
        loop {
            rest = &rest[run_len(rest, &FLAT_BYTES)..];
            let Some((&byte, after)) = rest.split_first() else {
                return Err(Error::new(start, format!("this `{}` is never closed", char::from(open))));
            };
            self.rest = rest;
            rest = match byte {
                b'"' => &after[self.string_len()? + 1..],
                b';' | b'/' => after_comment(rest).ok_or_else(|| self.expected("an operand"))?,
                _ => after,
            };
            if byte == open {
                depth += 1;
            } else if byte == close {
                depth -= 1;
            }
            if depth == 0 {
                self.resume(rest);
                return Ok(());
            }
        }
    }

    /// Passes a function's body. It does what [`Self::skip_group`] does, in the longer strides that suit a long text.
    pub fn skip_body(&mut self) -> Result<()> {
        let start = *self;
        let mut depth = 0u32;
        while let Some(len) = memchr3(b'{', b'}', b'"', self.rest) {
            let (passed, found) = self.rest.split_at(len);
            // A slash may open a comment of several lines.
            if memchr(b'/', passed).is_some() {
                break;
            }
            if let Some(last) = memrchr3(b';', b'\n', b'\r', passed)
                && passed[last] == b';'
            {
                self.advance(last);
                continue;
            }
            self.rest = found;
            if self.eat(b'{') {
                depth += 1;
            } else if self.eat(b'}') {
                depth -= 1;
            } else {
                self.string()?;
            }
            if depth == 0 {
                return Ok(());
            }
        }
        *self = start;
        self.skip_group(b'{', b'}')
    }

    /// Passes a word, a string or one character.
    pub fn skip_token(&mut self) -> Result<()> {
        if self.peek() == b'"' {
            self.string()?;
        } else if is_word_byte(self.peek()) {
            self.word();
        } else if let Some(character) = self.source[self.offset()..].chars().next() {
            self.advance(character.len_utf8());
        }
        Ok(())
    }

    /// The error for what is at the cursor, where `what` should be.
    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        let found = match (self.peek_word(), self.source[self.offset()..].chars().next()) {
            (_, None) => "the end of the input".to_string(),
            ("", Some(sigil @ ('%' | '@' | '!' | '#'))) => format!("`{sigil}{:.40}`", self.word_at(1)),
            ("", Some(other)) => format!("`{}`", other.escape_debug()),
            (word, _) => format!("`{word:.40}`"),
        };
        Error::new(self.loc(), format!("expected {what}, found {found}"))
    }
}
