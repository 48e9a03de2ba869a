//! Types. A typed pointer is read as the opaque pointer of its address space.

use comber_mir::{Composite, Error, Loc, Map, Result, Type};
use smallvec::SmallVec;

use super::lexer::Name;
use super::strings::unescaped;
use super::{Parser, redefinition, undefined, usual};
use crate::build::Types;

#[derive(Clone, Copy)]
pub(super) struct Definition {
    /// Where the text after `type` starts.
    start: Loc,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Unread,
    Reading,
    Read(Type),
}

pub(super) type NamedTypes<'s> = Map<'s, Name<'s>, Definition>;

/// Whether a type starts with this word.
pub(super) fn is_type_keyword(word: &str) -> bool {
    matches!(word, "void" | "ptr" | "half" | "bfloat" | "float" | "double" | "target" | "token" | "metadata" | "label")
        || matches!(word, "fp128" | "x86_fp80" | "ppc_fp128" | "x86_amx" | "x86_mmx")
        || matches!(word.as_bytes(), [b'i', b'0'..=b'9', ..])
}

#[inline(always)]
fn may_start_suffix(byte: u8) -> bool {
    matches!(byte, b'*' | b'a' | b'(')
}

impl<'s> Parser<'_, 's> {
    /// Reads any type. A function's type is read as that of its result.
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Result<Type> {
        match self.usual_type() {
            Some(ty) => Ok(ty),
            None => self.any_type(),
        }
    }

    /// A type that a register may have.
    #[inline(always)]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let loc = self.lex.loc();
        let ty = self.ty()?;
        self.types.check_value(ty, loc)?;
        Ok(ty)
    }

    /// Passes one of the commonest types, if one is next and nothing that could be a suffix follows it.
    #[inline(never)]
    fn usual_type(&mut self) -> Option<Type> {
        let (ty, rest) = usual::simple_type(self.lex.rest(), &self.types.layout)?;
        let mut after = self.lex;
        after.resume(rest);
        if may_start_suffix(after.peek()) {
            return None;
        }
        self.lex = after;
        Some(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Type> {
        let ty = self.base_type()?;
        if may_start_suffix(self.lex.peek()) { self.type_suffixes(ty) } else { Ok(ty) }
    }

    /// Reads the parameters of a function's type, and the `*` of a typed pointer.
    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            if self.lex.peek() == b'(' {
                self.lex.skip_group(b'(', b')')?;
            } else if let Some(space) = self.address_space()? {
                self.lex.expect(b'*')?;
                ty = self.types.layout.pointer(space);
            } else if self.lex.eat(b'*') {
                ty = self.types.layout.pointer(0);
            } else {
                return Ok(ty);
            }
        }
    }

    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u8>> {
        // Nearly every address space is one digit, with no blanks around it.
        if let Some(&[digit @ b'0'..=b'9', b')', ..]) = self.lex.rest().strip_prefix(b"addrspace(") {
            self.lex.advance("addrspace(0)".len());
            return Ok(Some(digit - b'0'));
        }
        if !self.lex.eat_word("addrspace") {
            return Ok(None);
        }
        self.lex.expect(b'(')?;
        let loc = self.lex.loc();
        let space = self.lex.number::<u64>()?;
        let space = Types::address_space(space, loc)?;
        self.lex.expect(b')')?;
        Ok(Some(space))
    }

    /// Reads a type without its suffixes.
    fn base_type(&mut self) -> Result<Type> {
        let loc = self.lex.loc();
        match self.lex.peek() {
            b'i' if let Some((bits, len)) = self.lex.small_number_at(1) => {
                self.lex.advance(len);
                self.types.int(bits.into(), loc)
            }
            b'f' if self.lex.eat_word("float") => Ok(Type::F32),
            b'h' if self.lex.eat_word("half") => Ok(Type::F16),
            b'b' if self.lex.eat_word("bfloat") => Ok(Type::BF16),
            b'd' if self.lex.eat_word("double") => Ok(Type::F64),
            b'v' if self.lex.eat_word("void") => Ok(Type::VOID),
            b'p' if self.lex.eat_word("ptr") => {
                let space = self.address_space()?;
                Ok(self.types.layout.pointer(space.unwrap_or(0)))
            }
            b'<' | b'[' | b'{' => self.nested(Self::bracketed_type),
            b'%' => self.named_type(),
            b't' if self.lex.eat_word("target") => self.nested(Self::target_type),
            b't' if self.lex.eat_word("token") => Ok(self.types.opaque("token")),
            _ => Err(match self.lex.peek_word() {
                word if is_type_keyword(word) => Error::unsupported(loc, format_args!("the type `{word}` here")),
                _ => self.lex.expected("a type"),
            }),
        }
    }

    #[inline(never)]
    fn bracketed_type(&mut self) -> Result<Type> {
        let loc = self.lex.loc();
        if self.lex.eat(b'[') {
            let (len, element) = self.length_and_element()?;
            self.lex.expect(b']')?;
            return self.types.composite(Composite::Array { element, len }, loc);
        }
        let is_angled = self.lex.eat(b'<');
        if self.lex.eat(b'{') {
            let fields = self.fields()?;
            if is_angled {
                self.lex.expect(b'>')?;
            }
            return self.types.composite(Composite::Struct { fields, packed: is_angled }, loc);
        }
        if self.lex.eat_word("vscale") {
            return Err(Error::unsupported(loc, "a scalable vector"));
        }
        let (len, element) = self.length_and_element()?;
        self.lex.expect(b'>')?;
        Types::vector(element, len, loc)
    }

    /// Reads the `N x type` of an array or a vector.
    #[inline]
    fn length_and_element(&mut self) -> Result<(u64, Type)> {
        let len = self.lex.number()?;
        self.lex.expect_word("x")?;
        let element = self.ty()?;
        Ok((len, element))
    }

    /// Reads a struct's fields and its closing brace.
    fn fields(&mut self) -> Result<Vec<Type>> {
        let mut fields = Vec::new();
        let mut has_more = self.lex.list_has_items(b'}');
        while has_more {
            fields.push(self.ty()?);
            has_more = self.lex.list_continues(b'}')?;
        }
        Ok(fields)
    }

    fn target_type(&mut self) -> Result<Type> {
        let loc = self.lex.loc();
        self.lex.expect(b'(')?;
        let name = unescaped(self.lex.string()?).into();
        let mut types = SmallVec::new();
        let mut integers = SmallVec::new();
        while self.lex.list_continues(b')')? {
            if self.lex.peek().is_ascii_digit() {
                integers.push(self.lex.number()?);
            } else {
                types.push(self.ty()?);
            }
        }
        self.types.composite(Composite::Opaque { name, types, integers }, loc)
    }

    fn named_type(&mut self) -> Result<Type> {
        let loc = self.lex.loc();
        let name = self.lex.sigil_name()?;
        if self.lex.peek() == b'*' || self.lex.peek_word() == "addrspace" {
            // A pointee does not matter, and may be the type that is being defined.
            return Ok(Type::I8);
        }
        let Definition { start, state } = *self.outline.types.get(&name).ok_or_else(|| undefined(loc, '%', name))?;
        match state {
            State::Read(ty) => Ok(ty),
            State::Reading => Err(Error::new(loc, format!("the type `%{name}` contains itself"))),
            State::Unread => {
                self.outline.types.insert(name, Definition { start, state: State::Reading });
                let ty = self.detour(start, |parser| parser.type_definition(name))?;
                self.outline.types.insert(name, Definition { start, state: State::Read(ty) });
                Ok(ty)
            }
        }
    }

    /// Reads what follows `%name = type`.
    fn type_definition(&mut self, name: Name) -> Result<Type> {
        if self.lex.eat_word("opaque") {
            return Ok(self.types.opaque(&name.to_string()));
        }
        self.ty()
    }

    /// Notes where the type that is being defined at the cursor is. It is read at its first use.
    pub(super) fn note_type(&mut self, name: Name<'s>, loc: Loc) -> Result<()> {
        self.lex.expect_word("type")?;
        let definition = Definition { start: self.lex.loc(), state: State::Unread };
        if self.outline.types.insert(name, definition).is_some() {
            return Err(redefinition(loc, '%', name));
        }
        Ok(())
    }
}
