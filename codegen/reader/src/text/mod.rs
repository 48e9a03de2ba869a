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
mod memory;
mod metadata;
mod outline;
mod types;

use std::ops::Range;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Error, GlobalId, GlobalKind, Loc, Result};
use rustc_hash::FxHashMap;

use self::attributes::AttributeList;
use self::body::BodyParser;
use self::lexer::{Lexer, Name};
use self::metadata::Nodes;
use self::types::NamedTypes;
use crate::build::{KnownIntrinsic, Types};
use crate::limits;
use crate::link::{Body, NamedMetadata, Shared, SymbolId, Symbols, Unit};

/// Where things are in a text, and what has been read of them.
pub(crate) struct Outline<'s> {
    start: Lexer<'s>,
    triple: String,
    symbols: FxHashMap<Name<'s>, SymbolId>,
    /// The text of each symbol.
    extents: Vec<Range<Loc>>,
    types: NamedTypes<'s>,
    nodes: Nodes<'s>,
    attribute_groups: FxHashMap<u32, AttributeList<'s>>,
    intrinsics: Vec<KnownIntrinsic<'s>>,
    intrinsic_indices: FxHashMap<&'s str, usize>,
}

struct Parser<'p, 's> {
    lex: Lexer<'s>,
    outline: &'p mut Outline<'s>,
    dialect: &'s dyn Dialect,
    types: &'p mut Types,
    symbols: &'p mut Symbols<'s>,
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
            let (signature, names) = parser.function_header()?;
            if let Some(names) = names {
                let body = arena.map(|arena| BodyParser::new(parser, arena, id, &signature, end).read(&names));
                return Ok((GlobalKind::Function(signature), body.transpose()?));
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

pub(crate) fn triple(source: &str) -> Option<&str> {
    memchr::memmem::find_iter(source.as_bytes(), "triple").find_map(|at| {
        let before = source[..at].trim_end().strip_suffix("target")?.trim_end_matches([' ', '\t', '\u{feff}']);
        let after = source[at + "triple".len()..].trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?;
        let (triple, _) = (before.is_empty() || before.ends_with(['\n', '\r'])).then(|| after.split_once('"'))??;
        Some(triple)
    })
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
