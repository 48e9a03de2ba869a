//! The parser of LLVM IR's text form.
//!
//! A first sweep makes an outline of the top level. A variable, a function, a named type or a metadata node is read
//! only when something needs it.

mod attributes;
mod body;
mod calls;
mod constants;
mod floats;
mod globals;
mod instructions;
mod keywords;
mod lexer;
mod locals;
mod memory;
mod metadata;
mod operations;
mod outline;
mod strings;
mod types;
mod usual;

use std::ops::Range;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Error, GlobalId, GlobalKind, List, Loc, Map, NamedMetadata, Result, Scratch};

use self::attributes::AttributeList;
use self::body::BodyParser;
use self::globals::Header;
use self::lexer::{Lexer, Name};
use self::metadata::Nodes;
use self::types::NamedTypes;
use crate::build::{Const, KnownIntrinsic, Types};
use crate::limits;
use crate::link::{Body, Shared, SymbolId, Symbols, USUAL_SYMBOLS, Unit};

/// Where things are in a text, and what has been read of them.
pub(crate) struct Outline<'s> {
    /// A lexer at the start of the text, which each parser copies.
    start: Lexer<'s>,
    triple: &'s str,
    symbols: Map<'s, Name<'s>, SymbolId>,
    /// The text of each symbol.
    extents: List<'s, Range<Loc>>,
    types: NamedTypes<'s>,
    nodes: Nodes<'s>,
    attribute_groups: Map<'s, u32, AttributeList<'s>>,
    /// The intrinsics that have been called.
    intrinsics: List<'s, KnownIntrinsic<'s>>,
    /// The index of each name in `intrinsics`.
    intrinsic_indices: Map<'s, &'s str, usize>,
    /// An empty list, which the next constant with parts takes in place of a new one.
    spare_parts: Vec<Const>,
}

/// Reads one global, with the types, constants and metadata that it needs.
struct Parser<'p, 's> {
    lex: Lexer<'s>,
    outline: &'p mut Outline<'s>,
    dialect: &'s dyn Dialect,
    scratch: &'s Scratch,
    types: &'p mut Types<'s>,
    symbols: &'p mut Symbols<'s>,
    /// How many types, constants or nodes enclose the one that is being read.
    depth: u32,
}

/// Lists the symbols of a text whose first byte has the location `start`.
pub(crate) fn open<'s>(source: &'s str, start: u32, shared: &mut Shared<'s>) -> Result<Outline<'s>> {
    let scratch = shared.scratch;
    let mut outline = Outline {
        start: Lexer::new(source, start),
        triple: "",
        symbols: scratch.map(USUAL_SYMBOLS),
        extents: scratch.list_for(USUAL_SYMBOLS),
        types: scratch.map(0),
        nodes: Nodes::new(source.len(), scratch),
        attribute_groups: scratch.map(USUAL_SYMBOLS),
        intrinsics: scratch.list_for(USUAL_SYMBOLS),
        intrinsic_indices: scratch.map(USUAL_SYMBOLS),
        spare_parts: Vec::new(),
    };
    Parser::new(&mut outline, shared).outline()?;
    Ok(outline)
}

impl<'s> Unit<'s> for Outline<'s> {
    fn read<'a>(
        &mut self,
        index: usize,
        id: GlobalId,
        arena: Option<&'a Arena>,
        shared: &mut Shared<'s>,
    ) -> Result<(GlobalKind, Option<Body<'s, 'a>>)> {
        let Range { start, end } = self.extents[index];
        let mut parser = Parser::new(self, shared);
        parser.lex.seek(start);
        let kind = if parser.lex.peek() == b'@' {
            parser.variable()?
        } else {
            let Header { signature, param_names } = parser.function_header()?;
            if let Some(names) = param_names {
                let body = match arena {
                    Some(arena) => Some(BodyParser::new(parser, arena, id, &signature, end).read(&names)?),
                    None => None,
                };
                return Ok((GlobalKind::Function(signature), body));
            }
            GlobalKind::Function(signature)
        };
        if parser.lex.is_at_top_level() {
            Ok((kind, None))
        } else {
            Err(parser.lex.expected("a definition or a declaration"))
        }
    }

    fn named_metadata(&mut self, shared: &mut Shared<'s>) -> Result<NamedMetadata> {
        Parser::new(self, shared).named_metadata()
    }

    fn triple(&self) -> &str {
        self.triple
    }
}

/// Finds the target triple by a search for its keyword, without parsing the text.
pub(crate) fn triple(source: &str) -> Option<&str> {
    memchr::memmem::find_iter(source.as_bytes(), "triple").find_map(|offset| triple_at(source, offset))
}

/// The triple, if the word `triple` at this offset is in a line that starts with `target triple = "`.
fn triple_at(source: &str, offset: usize) -> Option<&str> {
    let (before, after) = source.split_at(offset);
    let before = before.trim_end().strip_suffix("target")?;
    let before = before.trim_end_matches([' ', '\t', lexer::BYTE_ORDER_MARK]);
    let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
    if !starts_line {
        return None;
    }
    let after = after.strip_prefix("triple")?.trim_start();
    let value = after.strip_prefix('=')?.trim_start();
    let (triple, _) = value.strip_prefix('"')?.split_once('"')?;
    Some(triple)
}

impl<'p, 's> Parser<'p, 's> {
    fn new(outline: &'p mut Outline<'s>, Shared { dialect, scratch, types, symbols }: &'p mut Shared<'s>) -> Self {
        Parser { lex: outline.start, outline, dialect: *dialect, scratch, types, symbols, depth: 0 }
    }

    /// Passes a string, and returns the text that it stands for.
    fn text(&mut self) -> Result<&'s str> {
        if let Some(text) = self.lex.plain_string() {
            return Ok(text);
        }
        let escaped = self.lex.string()?;
        Ok(self.keep_text(&strings::unescaped(escaped)))
    }

    fn keep_text(&self, text: &str) -> &'s str {
        let mut kept = self.scratch.text();
        kept.push_str(text);
        kept.into_bump_str()
    }

    /// Parses something that can contain its own kind, within the limit on nesting.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(limits::too_deep(self.lex.loc()));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Parses something elsewhere in the text, and comes back.
    fn detour<T>(&mut self, to: Loc, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let from = self.lex.seek(to);
        let result = self.nested(parse);
        self.lex.seek(from);
        result
    }
}

#[cold]
fn redefinition(loc: Loc, sigil: char, name: Name) -> Error {
    Error::new(loc, format!("`{sigil}{name}` is defined twice"))
}

#[cold]
fn undefined(loc: Loc, sigil: char, name: Name) -> Error {
    Error::new(loc, format!("`{sigil}{name}` is not defined"))
}
