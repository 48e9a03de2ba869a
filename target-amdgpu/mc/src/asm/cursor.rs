//! The tokens of one line of assembly: words, strings and registers.

use std::borrow::Cow;

use crate::reg::{Half, Reg, RegFile};
use crate::schema::Generation;

/// Beyond any register file, and within what a [`Reg`] holds.
const REGISTER_LIMIT: i64 = 1024;
/// The most registers in a run.
const LONGEST_RUN: u32 = 32;

/// What is wrong with a line of assembly, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
pub struct ParseError {
    /// Counted in bytes, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

pub(crate) type Parsed<T = ()> = Result<T, ParseError>;

/// What the names in a line mean. The parser may ask about a name more than once.
pub trait Scope {
    /// The value of an absolute symbol.
    fn constant(&mut self, _name: &str) -> Option<i64> {
        None
    }

    /// The number for an [`Operand::Label`](crate::Operand::Label).
    fn label(&mut self, _name: &str) -> Option<u32> {
        None
    }

    /// The number for a [`SymbolRef`](crate::SymbolRef).
    fn symbol(&mut self, _name: &str) -> Option<u32> {
        None
    }

    /// The number for a name in quotes, which is never a numbered label such as `1f`.
    fn quoted_symbol(&mut self, name: &str) -> Option<u32> {
        self.symbol(name)
    }
}

/// The scope in which no name means anything.
impl Scope for () {}

/// A position in a line. It never rests on white space.
pub(crate) struct Cursor<'a> {
    length: usize,
    pub(crate) rest: &'a str,
    pub(super) scope: &'a mut dyn Scope,
    pub(super) generation: Generation,
}

pub(crate) fn is_word_letter(letter: u8) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, b'_' | b'.' | b'$')
}

impl<'a> Cursor<'a> {
    /// Starts at the first token of `rest`, which is the end of a line of `length` bytes without its comment.
    pub(crate) fn new(rest: &'a str, length: usize, scope: &'a mut dyn Scope, generation: Generation) -> Cursor<'a> {
        Cursor { length, rest: rest.trim_ascii_start(), scope, generation }
    }

    pub(crate) fn column(&self) -> usize {
        self.length - self.rest.len() + 1
    }

    pub(crate) fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError { column: self.column(), message: message.into() })
    }

    /// An error at an earlier position.
    pub(crate) fn error_at<T>(&self, rest: &str, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError { column: self.length - rest.len() + 1, message: message.into() })
    }

    pub(crate) fn end(&self) -> Parsed {
        if self.rest.is_empty() { Ok(()) } else { self.error("expected the end of the line") }
    }

    pub(crate) fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_ascii_start();
    }

    pub(crate) fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text);
        if is_next {
            self.skip(text.len());
        }
        is_next
    }

    pub(crate) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { self.error(format!("expected `{text}`")) }
    }

    /// The name or number that comes next, which may be empty.
    pub(crate) fn peek_word(&self) -> &'a str {
        let length = self.rest.bytes().take_while(|letter| is_word_letter(*letter)).count();
        &self.rest[..length]
    }

    pub(crate) fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.skip(word.len());
        word
    }

    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let is_next = !word.is_empty() && self.rest.starts_with(word) && self.peek_word().len() == word.len();
        if is_next {
            self.skip(word.len());
        }
        is_next
    }

    /// Takes the next word if `find` knows it.
    pub(crate) fn known_word<T>(&mut self, find: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = find(word)?;
        self.skip(word.len());
        Some(found)
    }

    /// Takes one of the words, and returns its position.
    pub(crate) fn choice(&mut self, words: &[&str]) -> Parsed<i64> {
        match self.known_word(|word| words.iter().position(|other| *other == word)) {
            Some(position) => Ok(position as i64),
            None => self.error(format!("expected one of {}", words.join(", "))),
        }
    }

    /// Takes a floating-point number if one comes next.
    pub(crate) fn float(&mut self) -> Option<f64> {
        let word = self.peek_word();
        let starts_as_number = word.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        if !starts_as_number || !word.contains(['.', 'e', 'E']) {
            return None;
        }
        // The sign of an exponent ends the word, but not the number.
        let mut length = word.len();
        if word.ends_with(['e', 'E'])
            && let Some(exponent) = self.rest[length..].strip_prefix(['+', '-'])
        {
            length += 1 + leading_digits(exponent);
        }
        let number = self.rest[..length].parse().ok()?;
        self.skip(length);
        Some(number)
    }

    /// A symbol's or a section's name: a word, or any text in quotes.
    pub(crate) fn name(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.rest;
        let name = if start.starts_with('"') {
            String::from_utf8(self.string()?).ok().map(Cow::Owned)
        } else {
            Some(self.word().into())
        };
        match name {
            Some(name) if !name.is_empty() && !name.contains('\0') => Ok(name),
            _ => self.error_at(start, "expected a name"),
        }
    }

    /// The bytes of a string in quotes, which may use C's escapes.
    pub(crate) fn string(&mut self) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest.as_bytes().strip_prefix(b"\"") else { return self.error("expected a string") };
        let mut bytes = Vec::new();
        loop {
            match rest {
                [] => return self.error("the string has no end"),
                [b'"', after @ ..] => {
                    self.skip(self.rest.len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', after @ ..] => {
                    let Some((byte, length)) = escape(after) else {
                        return self.error("the string has an unknown escape");
                    };
                    bytes.push(byte);
                    rest = &after[length..];
                }
                [byte, after @ ..] => {
                    bytes.push(*byte);
                    rest = after;
                }
            }
        }
    }

    pub(crate) fn number_in(&mut self, low: i64, high: i64) -> Parsed<i64> {
        let start = self.rest;
        let value = self.expression()?;
        if (low..=high).contains(&value) {
            return Ok(value);
        }
        self.rest = start;
        self.error(format!("the number must be from {low} to {high}"))
    }

    /// Packs the numbers of a list such as `[0,1,2,3]`, the first lowest, and returns them with their count.
    pub(crate) fn list(&mut self, bits: u32, longest: u32) -> Parsed<(i64, u32)> {
        self.expect("[")?;
        let mut packed = 0;
        let mut count = 0;
        while count == 0 || (count < longest && self.eat(",")) {
            packed |= self.number_in(0, (1 << bits) - 1)? << (count * bits);
            count += 1;
        }
        self.expect("]")?;
        Ok((packed, count))
    }

    /// Takes a register if one comes next.
    pub(crate) fn register(&mut self) -> Parsed<Option<Reg>> {
        if self.rest.starts_with('[') { self.register_list().map(Some) } else { self.named_register() }
    }

    /// A run that is written as `[s4, s5]`.
    fn register_list(&mut self) -> Parsed<Reg> {
        self.expect("[")?;
        let mut run: Option<Reg> = None;
        loop {
            let start = self.rest;
            let longer = match (run, self.named_register()?.filter(|next| next.bits() == 32)) {
                (None, Some(first)) => first,
                (Some(run), Some(next)) if next == run.dword(run.dwords()) && run.dwords() < LONGEST_RUN => {
                    run.slice(0, run.dwords() + 1)
                }
                _ => return self.error_at(start, "a list must name consecutive 32-bit registers"),
            };
            if !self.eat(",") {
                self.expect("]")?;
                return Ok(longer);
            }
            run = Some(longer);
        }
    }

    fn named_register(&mut self) -> Parsed<Option<Reg>> {
        let word = self.peek_word();
        let letters = word.bytes().take_while(|letter| !letter.is_ascii_digit()).count();
        let (prefix, number) = word.split_at(letters);
        let file = match prefix {
            "s" => RegFile::Sgpr,
            "v" => RegFile::Vgpr,
            "a" | "acc" => RegFile::Agpr,
            "ttmp" => RegFile::Ttmp,
            "lds_direct" | "src_lds_direct" => return self.error("the processor has no lds_direct operand"),
            "tba" | "tba_lo" | "tba_hi" | "tma" | "tma_lo" | "tma_hi" => {
                return self.error("the processor has no such register");
            }
            _ => return Ok(self.known_word(special_register)),
        };
        if number.is_empty() && self.rest[word.len()..].trim_ascii_start().starts_with('[') {
            self.word();
            return self.register_range(file).map(Some);
        }
        let (digits, suffix) = number.split_at(leading_digits(number));
        let Ok(index) = digits.parse::<u32>() else { return Ok(None) };
        let whole = Reg::new(file, index.min(REGISTER_LIMIT as u32), 1);
        let Some(reg) = half_of(whole, suffix) else { return Ok(None) };
        self.skip(word.len());
        Ok(Some(reg))
    }

    /// Reads the `[4:7]` of `v[4:7]`. A single register may be followed by `.l` or `.h`.
    fn register_range(&mut self, file: RegFile) -> Parsed<Reg> {
        self.expect("[")?;
        let first = self.number_in(0, REGISTER_LIMIT)?;
        let last = if self.eat(":") { self.number_in(first, first + i64::from(LONGEST_RUN) - 1)? } else { first };
        self.expect("]")?;
        let reg = Reg::new(file, first as u32, (last - first + 1) as u32);
        if first == last
            && let Some(half) = self.known_word(|suffix| half_of(reg, suffix))
        {
            return Ok(half);
        }
        Ok(reg)
    }
}

/// How many decimal digits the text starts with.
pub(super) fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn half_of(reg: Reg, suffix: &str) -> Option<Reg> {
    match suffix {
        "" => Some(reg),
        ".l" => Some(reg.with_half(Half::Low)),
        ".h" => Some(reg.with_half(Half::High)),
        _ => None,
    }
}

/// The read-only registers may be written without their `src_`.
fn special_register(word: &str) -> Option<Reg> {
    match word {
        "scc" => Some(Reg::SRC_SCC),
        "vccz" => Some(Reg::SRC_VCCZ),
        "execz" => Some(Reg::SRC_EXECZ),
        "shared_base" => Some(Reg::SRC_SHARED_BASE),
        "shared_limit" => Some(Reg::SRC_SHARED_LIMIT),
        "private_base" => Some(Reg::SRC_PRIVATE_BASE),
        "pops_exiting_wave_id" => Some(Reg::SRC_POPS_EXITING_WAVE_ID),
        "private_limit" => Some(Reg::SRC_PRIVATE_LIMIT),
        _ => Reg::from_special_name(word),
    }
}

/// The byte that the text after a backslash stands for, and how much of the text that takes.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    match text.first()? {
        b'0'..=b'7' => escaped_number(&text[..text.len().min(3)], 8),
        b'x' | b'X' => {
            let (byte, digits) = escaped_number(&text[1..], 16)?;
            Some((byte, 1 + digits))
        }
        b'b' => Some((0x08, 1)),
        b'f' => Some((0x0c, 1)),
        b'n' => Some((b'\n', 1)),
        b'r' => Some((b'\r', 1)),
        b't' => Some((b'\t', 1)),
        letter @ (b'"' | b'\\') => Some((*letter, 1)),
        _ => None,
    }
}

/// The low byte of the number that the text starts with, if it does, and the count of its digits.
fn escaped_number(text: &[u8], radix: u8) -> Option<(u8, usize)> {
    let mut byte = 0u8;
    let mut length = 0;
    for digit in text.iter().map_while(|letter| char::from(*letter).to_digit(radix.into())) {
        byte = byte.wrapping_mul(radix) | digit as u8;
        length += 1;
    }
    if length == 0 { None } else { Some((byte, length)) }
}
