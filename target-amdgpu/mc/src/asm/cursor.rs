//! The tokens of one line of assembly: words, registers and integer expressions.

use crate::reg::{Half, Reg, RegFile};

/// How deeply parentheses and signs may nest in an expression.
const MAX_DEPTH: u32 = 64;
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

pub(super) type Parsed<T = ()> = Result<T, ParseError>;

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
}

/// The scope in which no name means anything.
impl Scope for () {}

type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

/// The binary operators with their precedence, which is that of the GNU assembler.
const OPERATORS: [Operator; 10] = [
    ("<<", 3, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 3, |a, b| (a as u64).checked_shr(b.try_into().ok()?).map(|bits| bits as i64)),
    ("*", 3, |a, b| Some(a.wrapping_mul(b))),
    ("/", 3, i64::checked_div),
    ("%", 3, i64::checked_rem),
    ("&", 2, |a, b| Some(a & b)),
    ("|", 2, |a, b| Some(a | b)),
    ("^", 2, |a, b| Some(a ^ b)),
    ("+", 1, |a, b| Some(a.wrapping_add(b))),
    ("-", 1, |a, b| Some(a.wrapping_sub(b))),
];

/// A position in a line. It never rests on white space.
pub(super) struct Cursor<'a> {
    length: usize,
    pub(super) rest: &'a str,
    pub(super) scope: &'a mut dyn Scope,
}

fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

impl<'a> Cursor<'a> {
    /// Starts at the line's first token, and ends at its comment.
    pub(super) fn new(line: &'a str, scope: &'a mut dyn Scope) -> Cursor<'a> {
        let code = &line[..[line.find(';'), line.find("//")].into_iter().flatten().min().unwrap_or(line.len())];
        Cursor { length: code.len(), rest: code.trim_start(), scope }
    }

    pub(super) fn column(&self) -> usize {
        self.length - self.rest.len() + 1
    }

    pub(super) fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError { column: self.column(), message: message.into() })
    }

    pub(super) fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.rest.starts_with(text).then(|| self.skip(text.len())).is_some()
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { self.error(format!("expected `{text}`")) }
    }

    /// The name or number that comes next, which may be empty.
    pub(super) fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.find(|letter| !is_word_letter(letter)).unwrap_or(self.rest.len())]
    }

    pub(super) fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.skip(word.len());
        word
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        !word.is_empty() && self.peek_word() == word && self.eat(word)
    }

    /// Takes the next word if `find` knows it.
    pub(super) fn known_word<T>(&mut self, find: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        find(self.peek_word()).inspect(|_| _ = self.word())
    }

    /// Takes one of the words, and returns its position.
    pub(super) fn choice(&mut self, words: &[&str]) -> Parsed<i64> {
        let position = self.known_word(|word| words.iter().position(|other| *other == word));
        position.map_or_else(|| self.error(format!("expected one of {}", words.join(", "))), |at| Ok(at as i64))
    }

    pub(super) fn float(&mut self) -> Option<f64> {
        let word = self.peek_word();
        let exponent = self.rest[word.len()..].strip_prefix(['+', '-']).filter(|_| word.ends_with(['e', 'E']));
        let length = word.len() + exponent.map_or(0, |rest| 1 + rest.bytes().take_while(u8::is_ascii_digit).count());
        let is_float =
            word.starts_with(|first: char| first.is_ascii_digit() || first == '.') && word.contains(['.', 'e', 'E']);
        self.rest[..length].parse().ok().filter(|_| is_float).inspect(|_| self.skip(length))
    }

    pub(super) fn expression(&mut self) -> Parsed<i64> {
        self.binary(0, 0)
    }

    /// An expression without binary operators, as between the bars of an absolute value.
    pub(super) fn term(&mut self) -> Parsed<i64> {
        self.unary(0)
    }

    pub(super) fn number_in(&mut self, low: i64, high: i64) -> Parsed<i64> {
        let start = self.rest;
        let value = self.expression()?;
        if (low..=high).contains(&value) {
            return Ok(value);
        }
        self.rest = start;
        self.error(format!("the number must be from {low} to {high}"))
    }

    /// Packs the numbers of a list such as `[0,1,2,3]`, the first lowest, and returns them with their count.
    pub(super) fn list(&mut self, bits: u32, longest: u32) -> Parsed<(i64, u32)> {
        self.expect("[")?;
        let (mut packed, mut count) = (0, 0);
        while count == 0 || count < longest && self.eat(",") {
            packed |= self.number_in(0, (1 << bits) - 1)? << (count * bits);
            count += 1;
        }
        self.expect("]").map(|()| (packed, count))
    }

    fn binary(&mut self, above: u8, depth: u32) -> Parsed<i64> {
        let mut left = self.unary(depth)?;
        while let Some((sign, precedence, apply)) =
            OPERATORS.into_iter().find(|op| op.1 > above && self.rest.starts_with(op.0))
        {
            let undefined = self.error("the result is undefined");
            self.skip(sign.len());
            left = apply(left, self.binary(precedence, depth)?).map_or(undefined, Ok)?;
        }
        Ok(left)
    }

    fn unary(&mut self, depth: u32) -> Parsed<i64> {
        if depth > MAX_DEPTH {
            self.error(format!("the expression nests more than {MAX_DEPTH} deep"))
        } else if self.eat("-") {
            self.unary(depth + 1).map(i64::wrapping_neg)
        } else if self.eat("+") {
            self.unary(depth + 1)
        } else if self.eat("~") {
            self.unary(depth + 1).map(|value| !value)
        } else if self.eat("(") {
            let value = self.binary(0, depth + 1)?;
            self.expect(")").map(|()| value)
        } else {
            let word = self.peek_word();
            let value = integer(word).or_else(|| self.scope.constant(word)).inspect(|_| self.skip(word.len()));
            value.map_or_else(|| self.error("expected a number"), Ok)
        }
    }

    /// Takes a register if one comes next.
    pub(super) fn register(&mut self) -> Parsed<Option<Reg>> {
        let word = self.peek_word();
        if let Some(reg) = self.known_word(special_register) {
            return Ok(Some(reg));
        }
        let (prefix, number) = word.split_at(word.find(|letter: char| letter.is_ascii_digit()).unwrap_or(word.len()));
        let file = match prefix {
            "s" => RegFile::Sgpr,
            "v" => RegFile::Vgpr,
            "a" | "acc" => RegFile::Agpr,
            "ttmp" => RegFile::Ttmp,
            _ => return Ok(None),
        };
        if number.is_empty() && self.rest[word.len()..].trim_start().starts_with('[') {
            self.word();
            self.expect("[")?;
            let first = self.number_in(0, REGISTER_LIMIT)?;
            let last = if self.eat(":") { self.number_in(first, first + 31)? } else { first };
            self.expect("]")?;
            return Ok(Some(Reg::new(file, first as u32, (last - first + 1) as u32)));
        }
        let (digits, half) = number.split_at(number.find('.').unwrap_or(number.len()));
        let Ok(index) = digits.parse::<u32>() else { return Ok(None) };
        let reg = Reg::new(file, index.min(REGISTER_LIMIT as u32), 1);
        Ok(self.known_word(|_| match half {
            "" => Some(reg),
            ".l" => Some(reg.with_half(Half::Low)),
            ".h" => Some(reg.with_half(Half::High)),
            _ => None,
        }))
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
        "private_limit" => Some(Reg::SRC_PRIVATE_LIMIT),
        _ => Reg::from_special_name(word),
    }
}

fn integer(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (&word[1..], 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}
