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
mod lexer;
mod locals;
mod memory;
mod metadata;
mod operations;
mod outline;
mod strings;
mod types;

use std::ops::Range;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Error, GlobalId, GlobalKind, Loc, Result};
use rustc_hash::FxHashMap;

use self::attributes::AttributeList;
use self::body::BodyParser;
use self::globals::Header;
use self::lexer::{Lexer, Name};
use self::metadata::Nodes;
use self::types::NamedTypes;
use crate::build::{KnownIntrinsic, Types};
use crate::limits;
use crate::link::{Body, NamedMetadata, Shared, SymbolId, Symbols, Unit};

/// Where things are in a text, and what has been read of them.
pub(crate) struct Outline<'s> {
    /// A lexer at the start of the text, which each parser copies.
    start: Lexer<'s>,
    triple: String,
    symbols: FxHashMap<Name<'s>, SymbolId>,
    /// The text of each symbol.
    extents: Vec<Range<Loc>>,
    types: NamedTypes<'s>,
    nodes: Nodes<'s>,
    attribute_groups: FxHashMap<u32, AttributeList<'s>>,
    /// The intrinsics that have been called.
    intrinsics: Vec<KnownIntrinsic<'s>>,
    /// The index of each name in `intrinsics`.
    intrinsic_indices: FxHashMap<&'s str, usize>,
}

/// Reads one global, with the types, constants and metadata that it needs.
struct Parser<'p, 's> {
    lex: Lexer<'s>,
    outline: &'p mut Outline<'s>,
    dialect: &'s dyn Dialect,
    types: &'p mut Types,
    symbols: &'p mut Symbols<'s>,
    /// How many types, constants or nodes enclose the one that is being read.
    depth: u32,
}

/// Lists the symbols of a text whose first byte has the location `start`.
pub(crate) fn open<'s>(source: &'s str, start: u32, shared: &mut Shared<'s>) -> Result<Outline<'s>> {
    let mut outline = Outline {
        start: Lexer::new(source, start),
        triple: String::new(),
        symbols: FxHashMap::default(),
        extents: Vec::new(),
        types: NamedTypes::default(),
        nodes: Nodes::new(source.len()),
        attribute_groups: FxHashMap::default(),
        intrinsics: Vec::new(),
        intrinsic_indices: FxHashMap::default(),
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
    ) -> Result<(GlobalKind, Option<Body<'a>>)> {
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
        &self.triple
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
    fn new(outline: &'p mut Outline<'s>, Shared { dialect, types, symbols }: &'p mut Shared<'s>) -> Self {
        Parser { lex: outline.start, outline, dialect: *dialect, types, symbols, depth: 0 }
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
