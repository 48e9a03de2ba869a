//! Constants and constant expressions.

use comber_mir::{Composite, Constant, Error, G, Loc, Result, Type};

use super::operations::{ADDRESS_FLAGS, OPERATIONS, Operation, WRAP_FLAGS};
use super::strings::unescape;
use super::{Parser, floats, usual};
use crate::build::{Const, ConstKind};
use crate::limits;

/// A type may claim far more parts than the text has, so room is made for no more than this many at once.
const MOST_RESERVED_PARTS: u64 = 64;

/// Few constant addresses have more operands than this.
const USUAL_ADDRESS_OPERANDS: usize = 4;

/// Whether a constant starts with this word, which is the first of `text`.
pub(super) fn is_constant_keyword(word: &str, text: &[u8]) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" | "c")
        || is_unsupported_constant(word)
        || matches!(word.as_bytes(), [b'f' | b'u' | b's', b'0', b'x', ..])
        || OPERATIONS.find(text).is_some()
}

fn is_unsupported_constant(word: &str) -> bool {
    matches!(word, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
}

/// The bits of an integer in decimal, or in hexadecimal after `u0x` or `s0x`.
fn integer_literal(word: &str) -> Option<u128> {
    if let Some(digits) = word.strip_prefix("u0x") {
        u128::from_str_radix(digits, 16).ok()
    } else if let Some(digits) = word.strip_prefix("s0x") {
        // The highest bit that is set is the sign.
        let bits = u128::from_str_radix(digits, 16).ok()?;
        Some(if bits == 0 { 0 } else { bits | (u128::MAX << bits.ilog2()) })
    } else if word.starts_with('-') {
        word.parse::<i128>().ok().map(|value| value as u128)
    } else {
        word.parse().ok()
    }
}

impl Parser<'_, '_> {
    pub(super) fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    #[inline]
    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        match self.simple_constant(ty)? {
            Some(simple) => Ok(Const { ty, kind: ConstKind::Simple(simple) }),
            None => self.nested(|parser| parser.compound_constant(ty)),
        }
    }

    /// An empty list with room for this many parts.
    fn list_for(&mut self, parts: usize) -> Vec<Const> {
        let mut list = std::mem::take(&mut self.outline.spare_parts);
        list.reserve(parts);
        list
    }

    /// Takes back the list of a constant that has been used.
    pub(super) fn keep_list_of(&mut self, value: Const) {
        let list = value.into_spare_list();
        if list.capacity() > self.outline.spare_parts.capacity() {
            self.outline.spare_parts = list;
        }
    }

    /// A constant that has no parts, if one is next.
    #[inline]
    pub(super) fn simple_constant(&mut self, ty: Type) -> Result<Option<Constant>> {
        let is_scalar = !ty.is_vector();
        Ok(Some(match self.lex.peek() {
            b'0'..=b'9' | b'-' if ty.is_int() && is_scalar => Constant::Bits(self.integer(ty)?),
            b'u' | b's' if self.lex.peek_at(1) == b'0' && ty.is_int() && is_scalar => Constant::Bits(self.integer(ty)?),
            b'0'..=b'9' | b'-' | b'+' if ty.is_float() && is_scalar => Constant::Bits(self.float(ty)?),
            b'f' if self.lex.peek_at(1) == b'0' && ty.is_float() && is_scalar => Constant::Bits(self.float(ty)?),
            b'p' if self.lex.eat_word("poison") => Constant::Undef,
            b'u' if self.lex.eat_word("undef") => Constant::Undef,
            b'z' if self.lex.eat_word("zeroinitializer") => Constant::Bits(0),
            b't' if ty == Type::I1 && self.lex.eat_word("true") => Constant::Bits(1),
            b'f' if ty == Type::I1 && self.lex.eat_word("false") => Constant::Bits(0),
            b'n' if ty.is_pointer() && is_scalar && self.lex.eat_word("null") => Constant::Bits(0),
            b'n' if ty.is_composite() && self.lex.eat_word("none") => Constant::Undef,
            b'@' => {
                let loc = self.lex.loc();
                let name = self.lex.sigil_name()?;
                let (id, pointer) = self.global(name, loc)?;
                self.types.check_equal(pointer, ty, loc)?;
                Constant::Global { id, offset: 0 }
            }
            _ => return Ok(None),
        }))
    }

    /// An integer literal. One that is too wide is truncated, as LLVM does.
    #[inline]
    pub(super) fn integer(&mut self, ty: Type) -> Result<u128> {
        if let Some((value, rest)) = usual::decimal(self.lex.rest())
            && (value >= 0 || ty.bits() <= u128::BITS)
        {
            self.lex.resume(rest);
            return Ok(value as u128 & ty.element_mask());
        }
        if ty.bits() > u128::BITS {
            return self.wide_integer();
        }
        let value = self.lex.keyword("an integer of at most 128 bits", integer_literal)?;
        Ok(value & ty.element_mask())
    }

    /// A literal whose type is wider than a constant can be. All its higher bits must be zero.
    fn wide_integer(&mut self) -> Result<u128> {
        let loc = self.lex.loc();
        let word = self.lex.peek_word();
        let digits = word.strip_prefix('-').unwrap_or(word);
        let is_decimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_decimal && word.parse::<u128>().is_err() {
            return Err(limits::exceeded(loc, "this integer", limits::INT_BITS, "bits"));
        }
        self.lex.keyword("an unsigned integer of at most 128 bits", |word| word.parse().ok())
    }

    fn float(&mut self, ty: Type) -> Result<u128> {
        let loc = self.lex.loc();
        let text = self.lex.float_text();
        let mut payload = None;
        if text.ends_with("nan") && self.lex.eat(b'(') {
            let hexadecimal = |word: &str| u128::from_str_radix(word.strip_prefix("0x")?, 16).ok();
            payload = Some(self.lex.keyword("the payload of a NaN", hexadecimal)?);
            self.lex.expect(b')')?;
        }
        floats::literal(ty, text, payload).ok_or_else(|| Error::new(loc, format!("`{text:.40}` is not a valid `{ty}`")))
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Const> {
        let loc = self.lex.loc();
        match (self.lex.peek(), self.types.table.composite(ty)) {
            (b'<', None) if ty.is_vector() => self.parts(ty, b'>'),
            (b'[', Some(Composite::Array { .. })) => self.parts(ty, b']'),
            (b'{', Some(Composite::Struct { packed: false, .. })) => self.parts(ty, b'}'),
            (b'<', Some(Composite::Struct { packed: true, .. })) if self.lex.peek_at(1) == b'{' => {
                self.lex.advance(1);
                let value = self.parts(ty, b'}')?;
                self.lex.expect(b'>')?;
                Ok(value)
            }
            (b'c', Some(&Composite::Array { element: Type::I8, len })) if self.lex.eat_word("c") => {
                self.byte_string(ty, len, loc)
            }
            (b's', None) if ty.is_vector() && self.lex.eat_word("splat") => self.splat(ty),
            _ if let Some((operation, _)) = OPERATIONS.find(self.lex.rest()) => self.expression(ty, operation),
            _ if is_unsupported_constant(self.lex.peek_word()) => {
                Err(Error::unsupported(loc, format_args!("`{}`", self.lex.peek_word())))
            }
            _ => Err(self.lex.expected(format_args!("a value whose type is {}", self.types.describe(ty)))),
        }
    }

    /// The string after a `c`, for an array of `len` bytes.
    fn byte_string(&mut self, ty: Type, len: u64, loc: Loc) -> Result<Const> {
        let bytes = unescape(self.lex.string()?);
        if bytes.len() as u64 != len {
            return Err(Error::new(loc, format!("the string has {} bytes, but its type has {len}", bytes.len())));
        }
        Ok(Const { ty, kind: ConstKind::Bytes(bytes) })
    }

    /// The vector that repeats the element after `splat`.
    fn splat(&mut self, ty: Type) -> Result<Const> {
        self.lex.expect(b'(')?;
        let element = self.part(ty.element())?;
        self.lex.expect(b')')?;
        if element.bits().is_some() {
            return Ok(Const { ty, kind: element.kind });
        }
        Ok(Const::from_parts(ty, vec![element; ty.lanes() as usize]))
    }

    /// A typed constant whose type must be `expected`.
    #[inline]
    fn part(&mut self, expected: Type) -> Result<Const> {
        let loc = self.lex.loc();
        let ty = self.ty()?;
        self.types.check_equal(ty, expected, loc)?;
        self.constant(ty)
    }

    /// Passes a typed integer that is in decimal, if one of this type is next. Tables have thousands.
    #[inline]
    fn usual_integer(&mut self, expected: Type) -> Option<u128> {
        let (ty, rest) = usual::simple_type(self.lex.rest(), &self.types.layout)?;
        if ty != expected || !ty.is_int() || ty.is_vector() {
            return None;
        }
        let (value, rest) = usual::decimal(rest.strip_prefix(b" ")?)?;
        self.lex.resume(rest);
        Some(value as u128 & ty.element_mask())
    }

    /// The parts between the bracket at the cursor and `close`.
    fn parts(&mut self, ty: Type, close: u8) -> Result<Const> {
        let loc = self.lex.loc();
        let count = self.types.table.part_count(ty);
        let is_struct = matches!(self.types.table.composite(ty), Some(Composite::Struct { .. }));
        let element = if is_struct { None } else { self.types.table.part(ty, 0) };
        let wrong_count = || Error::new(loc, format!("the constant must have {count} elements"));
        let mut parts = self.list_for(count.min(MOST_RESERVED_PARTS) as usize);
        self.lex.advance(1);
        let mut has_more = self.lex.list_has_items(close);
        while has_more {
            let expected = match element {
                Some(element) if (parts.len() as u64) < count => element,
                _ => self.types.table.part(ty, parts.len() as u64).ok_or_else(wrong_count)?,
            };
            match self.usual_integer(expected) {
                Some(bits) => parts.push(Const { ty: expected, kind: ConstKind::Simple(Constant::Bits(bits)) }),
                None => parts.push(self.part(expected)?),
            }
            has_more = self.lex.list_continues(close)?;
        }
        if parts.len() as u64 != count {
            return Err(wrong_count());
        }
        Ok(Const::from_parts(ty, parts))
    }

    fn expression(&mut self, ty: Type, operation: Operation) -> Result<Const> {
        let loc = self.lex.loc();
        let word = self.lex.word();
        let kind = match operation {
            Operation::Cast(opcode, _) => {
                self.lex.expect(b'(')?;
                let operand = self.typed_constant()?;
                self.lex.expect_word("to")?;
                let to = self.ty()?;
                self.types.check_equal(to, ty, loc)?;
                self.lex.expect(b')')?;
                let mut operands = self.list_for(1);
                operands.push(operand);
                ConstKind::Operation(opcode, operands)
            }
            Operation::Binary(opcode @ (G::Add | G::Sub | G::Mul | G::Shl | G::Xor), _) => {
                self.flags(WRAP_FLAGS)?;
                self.lex.expect(b'(')?;
                let left = self.part(ty)?;
                self.lex.expect(b',')?;
                let right = self.part(ty)?;
                self.lex.expect(b')')?;
                ConstKind::Operation(opcode, vec![left, right])
            }
            Operation::ElementAddress => {
                let flags = self.flags(ADDRESS_FLAGS)?;
                if self.lex.eat_word("inrange") {
                    self.lex.skip_group(b'(', b')')?;
                }
                self.lex.expect(b'(')?;
                let pointee = self.ty()?;
                self.lex.expect(b',')?;
                let mut operands = self.list_for(USUAL_ADDRESS_OPERANDS);
                operands.push(self.typed_constant()?);
                self.types.check_equal(operands[0].ty.element(), ty.element(), loc)?;
                while self.lex.list_continues(b')')? {
                    operands.push(self.typed_constant()?);
                }
                ConstKind::Address { pointee, flags, operands }
            }
            _ => return Err(Error::unsupported(loc, format_args!("`{word}` as a constant expression"))),
        };
        Ok(Const { ty, kind })
    }
}
