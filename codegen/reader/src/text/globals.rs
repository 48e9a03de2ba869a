//! Variables and the headers of functions.

use comber_mir::{Attributes, Error, GlobalId, GlobalKind, List, Loc, Param, Result, Signature, SmolStr, Type};

use super::attributes::AttributeList;
use super::lexer::Name;
use super::strings::{unescape_text, unescaped};
use super::{Parser, undefined};
use crate::build::VariableParts;

/// How many parameters there is room for at first.
const USUAL_PARAMETERS: usize = 16;

/// Where a parameter is, and its name if it has one.
pub(super) struct ParamName<'s> {
    pub loc: Loc,
    pub name: Option<Name<'s>>,
}

/// All of a function before its body.
pub(super) struct Header<'s> {
    pub signature: Signature,
    /// This is `None` for a declaration.
    pub param_names: Option<List<'s, ParamName<'s>>>,
}

struct Parameters<'s> {
    params: List<'s, Param>,
    names: List<'s, ParamName<'s>>,
    /// Where the `...` of a variadic function is.
    ellipsis: Option<Loc>,
}

/// Whether a global's name is that of an intrinsic, or of one of LLVM's own variables.
pub(super) fn is_reserved(name: Name) -> bool {
    matches!(name, Name::Text(text) if text.starts_with("llvm."))
}

impl<'s> Parser<'_, 's> {
    /// A global and the type of its address.
    pub(super) fn global(&mut self, name: Name<'s>, loc: Loc) -> Result<(GlobalId, Type)> {
        let symbol = *self.outline.symbols.get(&name).ok_or_else(|| undefined(loc, '@', name))?;
        let id = self.symbols.reach(symbol)?;
        let pointer = self.types.layout.pointer(self.symbols.all[symbol].space);
        Ok((id, pointer))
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
        let is_declared_constant = self.lex.keyword("`global` or `constant`", |word| match word {
            "constant" => Some(true),
            "global" => Some(false),
            _ => None,
        })?;
        let is_constant = is_declared_constant && !is_set_by_host;
        let ty = self.ty()?;
        let loc = self.lex.loc();
        let value = if prefix.is_external { None } else { Some(self.constant(ty)?) };
        let mut parts =
            VariableParts { ty, space, align: None, is_constant, value, section: None, metadata: Vec::new() };
        self.variable_properties(&mut parts)?;
        parts.build(self.types, loc)
    }

    /// Reads what follows an initializer.
    fn variable_properties(&mut self, parts: &mut VariableParts) -> Result<()> {
        let mut attachments = self.scratch.list();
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
        let name = self.lex.word();
        let loc = self.lex.loc();
        self.skip_node()?;
        Ok((name, loc))
    }

    pub(super) fn attachments(&mut self, list: &mut List<(&'s str, Loc)>) -> Result<()> {
        while self.lex.peek() == b'!' {
            list.push(self.attachment()?);
        }
        Ok(())
    }

    /// Reads a function as far as its body.
    pub(super) fn function_header(&mut self) -> Result<Header<'s>> {
        let is_definition = self.lex.word() == "define";
        let mut attachments = self.scratch.list();
        self.attachments(&mut attachments)?;
        self.prefix();
        let (conv, result_attributes) = self.convention_and_result_attributes()?;
        let result = self.ty()?;
        let loc = self.lex.loc();
        if result != Type::VOID {
            self.types.check_value(result, loc)?;
        }
        if self.lex.peek() != b'@' {
            return Err(self.lex.expected("the function's name"));
        }
        self.lex.sigil_name()?;
        let Parameters { params, names, ellipsis } = self.parameters()?;
        if is_definition && let Some(loc) = ellipsis {
            return Err(Error::unsupported(loc, "a variadic function"));
        }
        let own = self.function_attributes()?;
        let mut attributes = self.with_groups(&own);
        if ellipsis.is_some() {
            attributes.push(Signature::VARIADIC, "");
        }
        let mut param_names = None;
        if is_definition {
            self.attachments(&mut attachments)?;
            param_names = Some(names);
        }
        let metadata = self.read_lists(&attachments)?;
        let params = params.into_iter().collect();
        let signature = Signature { conv, params, result, result_flags: result_attributes.flags, attributes, metadata };
        Ok(Header { signature, param_names })
    }

    /// The attributes of a function's groups, and then its own. As in LLVM, a missing group is empty.
    fn with_groups(&self, own: &AttributeList<'s>) -> Attributes {
        let mut pairs = self.scratch.list();
        for group in own.groups.iter().filter_map(|number| self.outline.attribute_groups.get(number)) {
            pairs.extend_from_slice_copy(&group.pairs);
        }
        pairs.extend_from_slice_copy(&own.pairs);
        let mut attributes = Attributes::default();
        attributes.push_all(&pairs);
        attributes
    }

    /// Reads a function's parameters, with their parentheses.
    fn parameters(&mut self) -> Result<Parameters<'s>> {
        let params = self.scratch.list_for(USUAL_PARAMETERS);
        let mut list = Parameters { params, names: self.scratch.list_for(USUAL_PARAMETERS), ellipsis: None };
        self.lex.expect(b'(')?;
        let mut has_more = self.lex.list_has_items(b')');
        while has_more {
            let loc = self.lex.loc();
            if self.lex.eat_word("...") {
                list.ellipsis = Some(loc);
                self.lex.expect(b')')?;
                break;
            }
            let ty = self.value_type()?;
            let attributes = self.parameter_attributes()?;
            let name = if self.lex.peek() == b'%' { Some(self.lex.sigil_name()?) } else { None };
            let text =
                if let Some(Name::Text(text)) = name { SmolStr::new(unescaped(text)) } else { SmolStr::default() };
            list.params.push(attributes.param(self.types, text, ty, loc)?);
            list.names.push(ParamName { loc, name });
            has_more = self.lex.list_continues(b')')?;
        }
        Ok(list)
    }
}
