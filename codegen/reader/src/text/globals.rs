//! Variables and the headers of functions.

use comber_mir::{Attributes, Error, GlobalId, GlobalKind, Loc, Param, Result, Signature, Type};

use super::lexer::{Name, unescape_text};
use super::{Parser, undefined};
use crate::build::VariableParts;

/// Each parameter's place, and its name if it has one.
pub(super) type ParamNames<'s> = Vec<(Loc, Option<Name<'s>>)>;

pub(super) fn is_reserved(name: Name) -> bool {
    matches!(name, Name::Text(text) if text.starts_with("llvm."))
}

impl<'s> Parser<'_, 's> {
    /// A global and the type of its address.
    pub(super) fn global(&mut self, name: Name<'s>, loc: Loc) -> Result<(GlobalId, Type)> {
        let symbol = *self.outline.symbols.get(&name).ok_or_else(|| undefined(loc, '@', name))?;
        Ok((self.symbols.reach(symbol)?, self.types.layout.pointer(self.symbols.all[symbol].space)))
    }

    pub(super) fn variable(&mut self) -> Result<GlobalKind> {
        self.lex.sigil_name()?;
        self.lex.expect(b'=')?;
        let prefix = self.prefix();
        let space = self.address_space()?.unwrap_or(0);
        let is_set_by_host = self.lex.eat_word("externally_initialized");
        if let word @ ("ifunc" | "thread_local") = self.lex.peek_word() {
            return Err(Error::unsupported(self.lex.loc(), format_args!("`{word}`")));
        }
        let kind = |word: &str| matches!(word, "global" | "constant").then(|| word == "constant");
        let is_constant = self.lex.keyword("`global` or `constant`", kind)? && !is_set_by_host;
        let (ty, loc) = (self.ty()?, self.lex.loc());
        let value = if prefix.is_external { None } else { Some(self.constant(ty)?) };
        let mut parts =
            VariableParts { ty, space, align: None, is_constant, value, section: None, metadata: Vec::new() };
        self.variable_properties(&mut parts)?;
        parts.build(self.types, loc)
    }

    /// Reads what follows an initializer.
    fn variable_properties(&mut self, parts: &mut VariableParts) -> Result<()> {
        let mut attachments = Vec::new();
        while self.lex.eat(b',') {
            if self.lex.peek() == b'!' {
                attachments.push(self.attachment()?);
            } else if self.lex.eat_word("align") {
                parts.align = Some(self.alignment()?);
            } else if self.lex.eat_word("section") {
                parts.section = Some(unescape_text(self.lex.string()?));
            } else {
                self.lex.name()?;
                match self.lex.peek() {
                    b'"' => self.lex.skip_token()?,
                    b'(' => self.lex.skip_group(b'(', b')')?,
                    _ => {}
                }
            }
        }
        self.function_attributes()?;
        parts.metadata = self.read_lists(&attachments)?;
        Ok(())
    }

    /// Passes `!name !node`, and returns the name and where the node is.
    fn attachment(&mut self) -> Result<(&'s str, Loc)> {
        self.lex.expect(b'!')?;
        let (name, loc) = (self.lex.word(), self.lex.loc());
        self.skip_node()?;
        Ok((name, loc))
    }

    pub(super) fn attachments(&mut self, list: &mut Vec<(&'s str, Loc)>) -> Result<()> {
        while self.lex.peek() == b'!' {
            list.push(self.attachment()?);
        }
        Ok(())
    }

    /// Reads as far as the body, and also gives the parameters' names if there is one.
    pub(super) fn function_header(&mut self) -> Result<(Signature, Option<ParamNames<'s>>)> {
        let is_definition = self.lex.word() == "define";
        let mut attachments = Vec::new();
        self.attachments(&mut attachments)?;
        self.prefix();
        let (conv, result_attributes) = self.convention_and_result_attributes()?;
        let (result, loc) = (self.ty()?, self.lex.loc());
        if result != Type::VOID {
            self.types.check_value(result, loc)?;
        }
        if self.lex.peek() != b'@' {
            return Err(self.lex.expected("the function's name"));
        }
        self.lex.sigil_name()?;
        let (params, names, is_variadic) = self.parameters(is_definition)?;
        let mut own = self.function_attributes()?;
        own.pairs.extend(is_variadic.then(|| (Signature::VARIADIC.into(), "".into())));
        if is_definition {
            self.attachments(&mut attachments)?;
        }
        // As in LLVM, a missing group is empty.
        let groups = own.groups.iter().filter_map(|number| self.outline.attribute_groups.get(number));
        let mut attributes = Attributes::default();
        for list in groups.chain([&own]) {
            attributes.0.extend(list.pairs.iter().map(|(key, value)| (String::from(&**key), String::from(&**value))));
        }
        let (result_flags, metadata) = (result_attributes.flags, self.read_lists(&attachments)?);
        Ok((Signature { conv, params, result, result_flags, attributes, metadata }, is_definition.then_some(names)))
    }

    /// Also tells whether they end in `...`.
    fn parameters(&mut self, is_definition: bool) -> Result<(Vec<Param>, ParamNames<'s>, bool)> {
        let (mut params, mut names) = (Vec::new(), Vec::new());
        self.lex.expect(b'(')?;
        while self.lex.list_continues(b')', params.is_empty())? {
            let loc = self.lex.loc();
            if self.lex.eat_word("...") {
                if is_definition {
                    return Err(Error::unsupported(loc, "a variadic function"));
                }
                self.lex.expect(b')')?;
                return Ok((params, names, true));
            }
            let (ty, attributes) = (self.value_type()?, self.parameter_attributes()?);
            let name = if self.lex.peek() == b'%' { Some(self.lex.sigil_name()?) } else { None };
            let text = if let Some(Name::Text(text)) = name { unescape_text(text) } else { String::new() };
            params.push(attributes.param(self.types, text, ty, loc)?);
            names.push((loc, name));
        }
        Ok((params, names, false))
    }
}
