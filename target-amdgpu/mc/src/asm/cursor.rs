//! The tokens of one line of assembly: words, strings and registers.

use std::borrow::Cow;

use crate::reg::{Half, Reg, RegFile};
use crate::schema::Generation;

/// Beyond any register file, and within what a [`Reg`] holds.
const REGISTER_LIMIT: i64 = 1024;

/// What is wrong with a line of assembly, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
pub struct ParseError {
    /// Counted in bytes, from 1.
    pub column: usize,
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

    /// The same for a name in quotes, which is never a numbered label such as `1f`.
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
        self.rest.starts_with(text).then(|| self.skip(text.len())).is_some()
    }

    pub(crate) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { self.error(format!("expected `{text}`")) }
    }

    /// The name or number that comes next, which may be empty.
    pub(crate) fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.bytes().position(|letter| !is_word_letter(letter)).unwrap_or(self.rest.len())]
    }

    pub(crate) fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.skip(word.len());
        word
    }

    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        !word.is_empty() && self.rest.starts_with(word) && self.peek_word().len() == word.len() && self.eat(word)
    }

    /// Takes the next word if `find` knows it.
    pub(crate) fn known_word<T>(&mut self, find: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        find(word).inspect(|_| self.skip(word.len()))
    }

    /// Takes one of the words, and returns its position.
    pub(crate) fn choice(&mut self, words: &[&str]) -> Parsed<i64> {
        let position = self.known_word(|word| words.iter().position(|other| *other == word));
        position.map_or_else(|| self.error(format!("expected one of {}", words.join(", "))), |at| Ok(at as i64))
    }

    pub(crate) fn float(&mut self) -> Option<f64> {
        let word = self.peek_word();
        let exponent = self.rest[word.len()..].strip_prefix(['+', '-']).filter(|_| word.ends_with(['e', 'E']));
        let length = word.len() + exponent.map_or(0, |rest| 1 + rest.bytes().take_while(u8::is_ascii_digit).count());
        let is_float =
            word.starts_with(|first: char| first.is_ascii_digit() || first == '.') && word.contains(['.', 'e', 'E']);
        is_float.then(|| self.rest[..length].parse().ok())?.inspect(|_| self.skip(length))
    }

    /// A symbol's or a section's name: a word, or any text in quotes.
    pub(crate) fn name(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.rest;
        let name = if start.starts_with('"') {
            String::from_utf8(self.string()?).ok().map(Cow::Owned)
        } else {
            Some(self.word().into())
        };
        name.filter(|name| !name.is_empty() && !name.contains('\0'))
            .map_or_else(|| self.error_at(start, "expected a name"), Ok)
    }

    /// The bytes of a string in quotes, which may use C's escapes.
    pub(crate) fn string(&mut self) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest.as_bytes().strip_prefix(b"\"") else { return self.error("expected a string") };
        let mut bytes = Vec::new();
        loop {
            let (byte, length) = match rest {
                [] => return self.error("the string has no end"),
                [b'"', after @ ..] => {
                    self.skip(self.rest.len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', after @ ..] => {
                    escape(after).map_or_else(|| self.error("the string has an unknown escape"), Ok)?
                }
                [byte, ..] => (*byte, 0),
            };
            bytes.push(byte);
            rest = &rest[1 + length..];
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
        let (mut packed, mut count) = (0, 0);
        while count == 0 || count < longest && self.eat(",") {
            packed |= self.number_in(0, (1 << bits) - 1)? << (count * bits);
            count += 1;
        }
        self.expect("]").map(|()| (packed, count))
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
                (Some(run), Some(next)) if next == run.dword(run.dwords()) && run.dwords() < 32 => {
                    run.slice(0, run.dwords() + 1)
                }
                _ => return self.error_at(start, "a list must name consecutive 32-bit registers"),
            };
            if !self.eat(",") {
                return self.expect("]").map(|()| longer);
            }
            run = Some(longer);
        }
    }

    fn named_register(&mut self) -> Parsed<Option<Reg>> {
        let word = self.peek_word();
        let (prefix, number) =
            word.split_at(word.bytes().position(|letter| letter.is_ascii_digit()).unwrap_or(word.len()));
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
            self.expect("[")?;
            let first = self.number_in(0, REGISTER_LIMIT)?;
            let last = if self.eat(":") { self.number_in(first, first + 31)? } else { first };
            self.expect("]")?;
            let reg = Reg::new(file, first as u32, (last - first + 1) as u32);
            return Ok(Some(self.known_word(|half| half_of(reg, half).filter(|_| first == last)).unwrap_or(reg)));
        }
        let (digits, half) = number.split_at(number.bytes().take_while(u8::is_ascii_digit).count());
        let Ok(index) = digits.parse::<u32>() else { return Ok(None) };
        let reg = Reg::new(file, index.min(REGISTER_LIMIT as u32), 1);
        Ok(half_of(reg, half).inspect(|_| self.skip(word.len())))
    }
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
    let number = |digits: &[u8], radix: u32, most: usize| {
        let digits = digits.iter().take(most).map_while(|digit| char::from(*digit).to_digit(radix));
        digits.fold((0u8, 0), |(byte, length), digit| (byte.wrapping_mul(radix as u8) | digit as u8, length + 1))
    };
    Some(match text.first()? {
        b'0'..=b'7' => number(text, 8, 3),
        b'x' | b'X' => Some(number(&text[1..], 16, usize::MAX))
            .filter(|(_, length)| *length > 0)
            .map(|(byte, length)| (byte, length + 1))?,
        letter => (b"\x08\x0c\n\r\t\"\\"[b"bfnrt\"\\".iter().position(|known| known == letter)?], 1),
    })
}
