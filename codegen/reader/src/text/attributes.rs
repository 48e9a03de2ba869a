//! Attributes of functions, parameters and results. One that means nothing to a back end is passed by its grammar.

use comber_mir::{CallingConv, Error, List, Result, Signature};
use smallvec::SmallVec;

use super::constants::is_constant_keyword;
use super::lexer::Name;
use super::types::is_type_keyword;
use super::{Parser, redefinition};
use crate::build::{
    DenormalScope, MAX_ALIGN, ValueAttributes, calling_conv, check_attribute, denormal_attribute, implied_value,
};

/// A key and its value, which is empty for a keyword.
type Attribute<'s> = (&'s str, &'s str);

/// How many attributes there is room for at first.
const USUAL_ATTRIBUTES: usize = 16;

/// A function's attributes, before its groups are looked up.
pub(super) struct AttributeList<'s> {
    pub pairs: List<'s, Attribute<'s>>,
    pub groups: SmallVec<[u32; 2]>,
}

/// Whether this word starts something at the top level.
pub(super) fn is_top_level_keyword(word: &str) -> bool {
    matches!(word, "define" | "declare" | "attributes" | "target" | "source_filename" | "module")
        || word.starts_with("uselistorder")
}

fn is_result_attribute(word: &str) -> bool {
    matches!(word, "zeroext" | "signext" | "noext" | "inreg" | "noalias" | "nonnull" | "noundef" | "align" | "range")
        || matches!(word, "dereferenceable" | "dereferenceable_or_null" | "nofpclass" | "nofree" | "captures")
}

impl<'s> Parser<'_, 's> {
    /// The number after `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u32> {
        let loc = self.lex.loc();
        let align = self.lex.number::<u64>()?;
        if !align.is_power_of_two() {
            return Err(Error::new(loc, "an alignment must be a power of two"));
        }
        Ok(align.min(MAX_ALIGN.into()) as u32)
    }

    /// The calling convention and the result's attributes, up to the result's type.
    #[inline]
    pub(super) fn convention_and_result_attributes(&mut self) -> Result<(CallingConv, ValueAttributes)> {
        let mut conv = CallingConv::C;
        let mut attributes = ValueAttributes::default();
        while self.lex.peek().is_ascii_lowercase() {
            let word = self.lex.peek_word();
            if is_type_keyword(word) {
                break;
            }
            if is_result_attribute(word) {
                self.value_attribute(word, &mut attributes)?;
            } else if word == "addrspace" {
                attributes.callee_space = self.address_space()?.unwrap_or(0);
            } else {
                conv = calling_conv(word, self.dialect, self.lex.loc())?;
                self.lex.advance(word.len());
            }
        }
        Ok((conv, attributes))
    }

    /// What stands between a parameter's or an argument's type and its name or value.
    #[inline]
    pub(super) fn parameter_attributes(&mut self) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        loop {
            match self.lex.peek() {
                b'"' => _ = self.string_attribute()?,
                b'a'..=b'z' if let Some(keyword) = self.peek_attribute() => {
                    self.value_attribute(keyword, &mut attributes)?
                }
                _ => return Ok(attributes),
            }
        }
    }

    /// The word at the cursor, unless it starts a constant.
    fn peek_attribute(&self) -> Option<&'s str> {
        let word = self.lex.peek_word();
        // Clang gives this attribute to nearly every value.
        if word != "noundef" && is_constant_keyword(word, self.lex.rest()) { None } else { Some(word) }
    }

    /// Reads the attribute whose keyword is at the cursor.
    fn value_attribute(&mut self, keyword: &str, attributes: &mut ValueAttributes) -> Result<()> {
        self.lex.advance(keyword.len());
        match keyword {
            "align" => {
                let is_parenthesized = self.lex.eat(b'(');
                attributes.align = Some(self.alignment()?);
                if is_parenthesized {
                    self.lex.expect(b')')?;
                }
            }
            "range" => {
                self.lex.expect(b'(')?;
                let low = self.typed_constant()?;
                self.lex.expect(b',')?;
                let high = self.constant(low.ty)?;
                self.lex.expect(b')')?;
                attributes.range = low.int().zip(high.int());
            }
            _ => {
                let flags = ValueAttributes::flags_named(keyword);
                attributes.flags |= flags;
                if flags.intersects(ValueAttributes::WITH_POINTEE) {
                    self.lex.expect(b'(')?;
                    attributes.pointee = Some(self.ty()?);
                    self.lex.expect(b')')?;
                } else if self.lex.peek() == b'(' {
                    self.lex.skip_group(b'(', b')')?;
                }
            }
        }
        Ok(())
    }

    fn string_attribute(&mut self) -> Result<Attribute<'s>> {
        let loc = self.lex.loc();
        let key = self.text()?;
        check_attribute(key, self.dialect, loc)?;
        let value = if self.lex.eat(b'=') { self.text()? } else { implied_value(key) };
        Ok((key, value))
    }

    /// Everything between a function's parameters and its metadata or body, or in an attribute group.
    pub(super) fn function_attributes(&mut self) -> Result<AttributeList<'s>> {
        let mut list = AttributeList { pairs: self.scratch.list_for(USUAL_ATTRIBUTES), groups: SmallVec::new() };
        loop {
            match self.lex.peek() {
                b'"' => list.pairs.push(self.string_attribute()?),
                b'#' => {
                    self.lex.advance(1);
                    list.groups.push(self.lex.number()?);
                }
                b'a'..=b'z' => {
                    let word = self.lex.peek_word();
                    if is_top_level_keyword(word) {
                        return Ok(list);
                    }
                    self.keyword_attribute(word, &mut list)?;
                }
                _ => return Ok(list),
            }
        }
    }

    /// Reads the attribute of a function whose keyword is at the cursor.
    #[inline]
    fn keyword_attribute(&mut self, keyword: &'s str, list: &mut AttributeList<'s>) -> Result<()> {
        let loc = self.lex.loc();
        self.lex.advance(keyword.len());
        let value = match keyword {
            "prefix" | "prologue" | "personality" | "gc" => {
                return Err(Error::unsupported(loc, format_args!("a function with `{keyword}`")));
            }
            "denormal_fpenv" => return self.denormal_modes(list),
            Signature::SECTION => self.text()?,
            Signature::ALIGN => {
                self.lex.eat(b'=');
                let bytes = self.alignment()?;
                self.keep_text(&bytes.to_string())
            }
            _ => {
                if self.lex.peek() == b'(' {
                    self.lex.skip_group(b'(', b')')?;
                } else if self.lex.eat(b'=') || keyword == "partition" {
                    self.lex.skip_token()?;
                }
                ""
            }
        };
        list.pairs.push((keyword, value));
        Ok(())
    }

    /// Turns `denormal_fpenv(out|in, float: out|in)` into the string attributes that came before it.
    fn denormal_modes(&mut self, list: &mut AttributeList<'s>) -> Result<()> {
        let mode = |word: &str| match word {
            "ieee" => Some("ieee"),
            "preservesign" => Some("preserve-sign"),
            "positivezero" => Some("positive-zero"),
            "dynamic" => Some("dynamic"),
            _ => None,
        };
        self.lex.expect(b'(')?;
        loop {
            let is_for_float = self.lex.eat_word("float") && self.lex.eat(b':');
            let scope = if is_for_float { DenormalScope::Float } else { DenormalScope::AllTypes };
            let output = self.lex.keyword("a denormal mode", mode)?;
            let input = if self.lex.eat(b'|') { self.lex.keyword("a denormal mode", mode)? } else { output };
            let (key, value) = denormal_attribute(scope, output, input);
            list.pairs.push((key, self.keep_text(&value)));
            if !self.lex.list_continues(b')')? {
                return Ok(());
            }
        }
    }

    /// Passes the attributes after a call's arguments. Only a line break tells a keyword from the next instruction.
    #[inline]
    pub(super) fn skip_call_attributes(&mut self) -> Result<()> {
        loop {
            match self.lex.peek() {
                b'#' if let Some((_, len)) = self.lex.small_number_at(1) => self.lex.advance(len),
                b'"' if !self.lex.starts_line() => {
                    self.string_attribute()?;
                }
                b'a'..=b'z'
                    if !self.lex.starts_line()
                        && let Some(keyword) = self.peek_attribute() =>
                {
                    self.value_attribute(keyword, &mut ValueAttributes::default())?;
                }
                _ => return Ok(()),
            }
        }
    }

    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.lex.expect_word("attributes")?;
        let loc = self.lex.loc();
        self.lex.expect(b'#')?;
        let number = self.lex.number()?;
        self.lex.expect(b'=')?;
        self.lex.expect(b'{')?;
        let list = self.function_attributes()?;
        self.lex.expect(b'}')?;
        if self.outline.attribute_groups.insert(number, list).is_some() {
            return Err(redefinition(loc, '#', Name::Number(number)));
        }
        Ok(())
    }
}
