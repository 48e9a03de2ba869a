//! The first sweep over the text. It lists the symbols and notes where they, the types and the metadata nodes are.
//!
//! It passes over everything else by its brackets, so a construct is refused only when something needs it.

use comber_mir::{CallingConv, Error, Loc, Result, Visibility};

use super::attributes::is_top_level_keyword;
use super::globals::is_reserved;
use super::lexer::{Lexer, Name};
use super::strings::unescaped;
use super::{Parser, redefinition, undefined};
use crate::link::{Binding, Symbol, SymbolId, SymbolKind};

/// The keywords that start a global.
#[derive(Default)]
pub(super) struct Prefix {
    binding: Binding,
    visibility: Visibility,
    has_one_meaning: bool,
    /// The linkage says that the definition is elsewhere.
    pub is_external: bool,
}

impl Prefix {
    fn symbol<'s>(self, name: Name<'s>, loc: Loc, kind: SymbolKind, space: u8) -> Symbol<'s> {
        let Prefix { binding, visibility, has_one_meaning, is_external } = self;
        let (name, is_numbered) = match name {
            Name::Number(number) => (Symbol::numbered_name(number), true),
            Name::Text(text) => (unescaped(text), false),
        };
        Symbol { name, is_numbered, loc, kind, binding, visibility, is_defined: !is_external, has_one_meaning, space }
    }
}

impl<'s> Lexer<'s> {
    /// Whether the next thing at the top level starts here, or the text ends.
    pub(super) fn is_at_top_level(&self) -> bool {
        let mut ahead = *self;
        match self.peek() {
            b'@' | b'%' | b'!' | b'$' | b'^' => ahead.sigil_name().is_ok() && ahead.peek() == b'=',
            _ if self.is_at_end() => true,
            // `target(...)` is a type.
            b'a'..=b'z' => is_top_level_keyword(ahead.word()) && ahead.peek() != b'(',
            _ => false,
        }
    }

    /// Passes a keyword that starts nothing at the top level, if one is next.
    #[inline]
    fn inner_keyword(&mut self) -> Option<&'s str> {
        if !self.peek().is_ascii_lowercase() {
            return None;
        }
        let word = self.peek_word();
        if is_top_level_keyword(word) {
            return None;
        }
        self.advance(word.len());
        Some(word)
    }

    /// Passes a token, a metadata node or a group in brackets.
    fn skip_item(&mut self) -> Result<()> {
        self.eat(b'!');
        match self.peek() {
            b'(' => self.skip_group(b'(', b')'),
            b'[' => self.skip_group(b'[', b']'),
            b'{' => self.skip_group(b'{', b'}'),
            b'@' | b'%' => self.sigil_name().map(drop),
            _ => self.skip_token(),
        }
    }

    /// Passes items as far as one that starts with `wanted`, which must come before the next thing at the top level.
    fn skip_to(&mut self, wanted: u8, what: &str) -> Result<()> {
        self.visit_words_to(wanted, what, |_| {})
    }

    /// As [`Self::skip_to`], and shows `visit` each keyword on the way.
    fn visit_words_to(&mut self, wanted: u8, what: &str, mut visit: impl FnMut(&str)) -> Result<()> {
        loop {
            while let Some(word) = self.inner_keyword() {
                visit(word);
            }
            if self.is_at_top_level() {
                return Err(self.expected(what));
            }
            if self.peek() == wanted {
                return Ok(());
            }
            self.skip_item()?;
        }
    }

    /// Passes a directive that only orders a value's uses. It ends in a list of indices.
    pub(super) fn skip_use_list_order(&mut self) -> Result<()> {
        self.word();
        loop {
            if self.eat(b',') && self.peek() == b'{' {
                return self.skip_group(b'{', b'}');
            }
            self.skip_to(b',', "`,`")?;
        }
    }

    /// Passes the rest of something at the top level, and returns the last global that it names outside brackets.
    fn skip_rest(&mut self) -> Result<Option<Name<'s>>> {
        let mut last = None;
        let mut line = *self;
        loop {
            if self.starts_line() {
                line = *self;
            }
            if self.inner_keyword().is_some() {
                continue;
            }
            if self.is_at_top_level() {
                return Ok(last);
            }
            if self.peek() != b'@' {
                self.skip_item()?;
                continue;
            }
            last = Some(self.sigil_name()?);
            if self.peek() == b'(' {
                // This is a function whose first keyword is mistyped.
                return Err(line.expected("a definition or a declaration"));
            }
        }
    }
}

impl<'s> Parser<'_, 's> {
    /// Sweeps over the whole text.
    pub(super) fn outline(&mut self) -> Result<()> {
        let mut aliases = Vec::new();
        while !self.lex.is_at_end() {
            let loc = self.lex.loc();
            if self.lex.peek() == b'!' {
                self.metadata_definition()?;
                continue;
            }
            match (self.lex.peek(), self.lex.peek_word()) {
                (b'@', _) => self.outline_variable(&mut aliases)?,
                // A comdat repeats what linkage says, and a summary is for LLVM's own link-time optimiser.
                (sigil @ (b'%' | b'$' | b'^'), _) => {
                    let name = self.lex.sigil_name()?;
                    self.lex.expect(b'=')?;
                    if sigil == b'%' {
                        self.note_type(name, loc)?;
                    }
                    self.lex.skip_rest()?;
                }
                (_, "define" | "declare") => self.outline_function()?,
                (_, "attributes") => self.attribute_group()?,
                (_, "target" | "source_filename") => self.module_property()?,
                (_, "uselistorder" | "uselistorder_bb") => self.lex.skip_use_list_order()?,
                (_, "module") => return Err(Error::unsupported(loc, "`module asm`")),
                _ => return Err(self.lex.expected("a definition or a declaration")),
            }
        }
        for (alias, name) in aliases {
            let alias = &mut self.symbols.all[alias];
            let target = self.outline.symbols.get(&name).ok_or_else(|| undefined(alias.loc, '@', name))?;
            alias.kind = SymbolKind::Alias(Some(*target));
        }
        self.index_nodes()
    }

    fn module_property(&mut self) -> Result<()> {
        self.lex.eat_word("target");
        let is_triple = self.lex.keyword("`triple` or `datalayout`", |word| match word {
            "triple" => Some(true),
            "datalayout" | "source_filename" => Some(false),
            _ => None,
        })?;
        self.lex.expect(b'=')?;
        let text = self.text()?;
        if is_triple {
            self.outline.triple = text;
        }
        Ok(())
    }

    pub(super) fn prefix(&mut self) -> Prefix {
        let mut prefix = Prefix::default();
        loop {
            let keyword = self.lex.peek_word();
            match keyword {
                "private" | "internal" => prefix.binding = Binding::Internal,
                "available_externally" => prefix.binding = Binding::AvailableExternally,
                "linkonce" | "linkonce_odr" => prefix.binding = Binding::LinkOnce,
                "weak" | "weak_odr" | "common" => prefix.binding = Binding::Weak,
                "extern_weak" => {
                    prefix.binding = Binding::Weak;
                    prefix.is_external = true;
                }
                "external" => prefix.is_external = true,
                "hidden" => prefix.visibility = Visibility::Hidden,
                "protected" => prefix.visibility = Visibility::Protected,
                "appending" | "default" | "dso_local" | "dso_preemptable" | "dllimport" | "dllexport"
                | "unnamed_addr" | "local_unnamed_addr" => {}
                _ => return prefix,
            }
            self.lex.advance(keyword.len());
            if keyword.ends_with("_odr") {
                prefix.has_one_meaning = true;
            }
        }
    }

    /// Lists a symbol whose text runs from `start` to the cursor.
    fn add_symbol(&mut self, name: Name<'s>, start: Loc, symbol: Symbol<'s>) -> Result<SymbolId> {
        let loc = symbol.loc;
        let id = self.symbols.add(symbol);
        self.outline.extents.push(start..self.lex.loc());
        if self.outline.symbols.insert(name, id).is_some() {
            return Err(redefinition(loc, '@', name));
        }
        Ok(id)
    }

    /// Lists a variable or an alias. An alias goes into `aliases` with its target's name, which may be defined later.
    fn outline_variable(&mut self, aliases: &mut Vec<(SymbolId, Name<'s>)>) -> Result<()> {
        let loc = self.lex.loc();
        let name = self.lex.sigil_name()?;
        self.lex.expect(b'=')?;
        let prefix = self.prefix();
        let mut space = self.address_space()?.unwrap_or(0);
        let is_alias = self.lex.eat_word("alias");
        if is_alias {
            self.lex.skip_to(b',', "`,`")?;
            self.lex.advance(1);
            if self.lex.eat_word("ptr") {
                space = self.address_space()?.unwrap_or(0);
            }
        }
        let last_global = self.lex.skip_rest()?;
        let kind = if is_alias { SymbolKind::Alias(None) } else { SymbolKind::Variable };
        let id = self.add_symbol(name, loc, prefix.symbol(name, loc, kind, space))?;
        if is_alias && let Some(target) = last_global {
            aliases.push((id, target));
        }
        Ok(())
    }

    /// Lists a function. An intrinsic's declaration gives no symbol, since each call says its signature.
    fn outline_function(&mut self) -> Result<()> {
        let start = self.lex.loc();
        let is_definition = self.lex.word() == "define";
        self.attachments(&mut self.scratch.list())?;
        let prefix = Prefix { is_external: !is_definition, ..self.prefix() };
        let mut kind = SymbolKind::Function;
        self.lex.visit_words_to(b'@', "the function's name", |word| {
            if is_definition && self.dialect.calling_conv(word) == Some(CallingConv::Kernel) {
                kind = SymbolKind::Kernel;
            }
        })?;
        let loc = self.lex.loc();
        let name = self.lex.sigil_name()?;
        self.lex.skip_group(b'(', b')')?;
        if is_definition {
            self.lex.skip_to(b'{', "`{`")?;
            self.lex.skip_body()?;
        } else {
            self.lex.skip_rest()?;
        }
        if is_definition || !is_reserved(name) {
            self.add_symbol(name, start, prefix.symbol(name, loc, kind, 0))?;
        }
        Ok(())
    }
}
