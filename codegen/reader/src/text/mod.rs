//! The parser of LLVM IR's text form.
//!
//! A first sweep reads the top level, and only notes where function bodies and metadata nodes are. The bodies are read
//! afterwards, when everything that they can name is known; a metadata node is read only if something needs it.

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
mod types;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Error, Loc, Module, ModuleInfo, Result};
use rustc_hash::FxHashMap;

use self::attributes::AttributeList;
use self::body::BodyParser;
use self::calls::KnownIntrinsic;
use self::globals::{Header, Symbols};
use self::lexer::{Lexer, Name, unescape_text};
use self::metadata::Nodes;
use self::types::NamedTypes;
use crate::build::Types;
use crate::limits;

struct Parser<'s> {
    lex: Lexer<'s>,
    dialect: &'s dyn Dialect,
    types: Types,
    named_types: NamedTypes<'s>,
    symbols: Symbols<'s>,
    nodes: Nodes<'s>,
    attribute_groups: FxHashMap<u32, AttributeList>,
    intrinsics: FxHashMap<&'s str, KnownIntrinsic>,
    depth: u32,
}

/// Without an arena, the bodies are left unread.
pub(crate) fn read<'a>(source: &str, arena: Option<&'a Arena>, dialect: &dyn Dialect) -> Result<Module<'a>> {
    if source.len() >= u32::MAX as usize {
        return Err(Error::unsupported(Loc(0), "an input of 4 GiB or more"));
    }
    let mut parser = Parser {
        lex: Lexer::new(source),
        dialect,
        types: Types::new(dialect.data_layout()),
        named_types: NamedTypes::default(),
        symbols: Symbols::default(),
        nodes: Nodes::new(source.len()),
        attribute_groups: FxHashMap::default(),
        intrinsics: FxHashMap::default(),
        depth: 0,
    };
    let mut info = ModuleInfo { layout: parser.types.layout, ..ModuleInfo::default() };
    let headers = parser.top_level(&mut info)?;
    parser.index_nodes()?;
    headers.iter().try_for_each(|header| parser.complete_signature(header))?;
    info.metadata = parser.named_metadata()?;
    info.globals = parser.symbols.close(&parser.types)?;
    let mut functions = Vec::new();
    for header in &headers {
        if let Some((body, arena)) = header.body.as_ref().zip(arena) {
            functions.push(BodyParser::new(&mut parser, &info, arena, header, body).read(header)?);
        }
    }
    info.types = parser.types.table;
    Ok(Module { info, functions })
}

pub(crate) fn triple(source: &str) -> Option<&str> {
    source.trim_start_matches('\u{feff}').lines().find_map(|line| {
        let line = line.trim_start().strip_prefix("target")?.trim_start().strip_prefix("triple")?;
        Some(line.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?.split_once('"')?.0)
    })
}

impl<'s> Parser<'s> {
    fn top_level(&mut self, info: &mut ModuleInfo) -> Result<Vec<Header<'s>>> {
        let mut headers = Vec::new();
        while !self.lex.is_at_end() {
            let loc = self.lex.loc();
            match (self.lex.peek(), self.lex.peek_word()) {
                (b'!', _) => self.metadata_definition()?,
                (b'@', _) => self.variable()?,
                (b'%', _) => self.type_definition()?,
                (b'$', _) => self.comdat()?,
                (_, "define" | "declare") => headers.extend(self.function_header()?),
                (_, "attributes") => self.attribute_group()?,
                (_, "target" | "source_filename") => self.module_property(info)?,
                (_, "module") => return Err(Error::unsupported(loc, "`module asm`")),
                _ => return Err(self.lex.expected("a definition or a declaration")),
            }
        }
        Ok(headers)
    }

    fn module_property(&mut self, info: &mut ModuleInfo) -> Result<()> {
        self.lex.eat_word("target");
        let lookup = |word: &str| matches!(word, "triple" | "datalayout" | "source_filename").then(|| word == "triple");
        let is_triple = self.lex.keyword("`triple` or `datalayout`", lookup)?;
        self.lex.expect(b'=')?;
        let text = self.lex.string()?;
        if is_triple {
            info.triple = unescape_text(text);
        }
        Ok(())
    }

    /// A comdat only matters to a linker that merges modules.
    fn comdat(&mut self) -> Result<()> {
        self.lex.sigil_name()?;
        self.lex.expect(b'=')?;
        self.lex.expect_word("comdat")?;
        self.lex.skip_token()
    }

    /// Parses something that can contain its own kind, within the limit on nesting.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(Error::unsupported(self.lex.loc(), format_args!("nesting more than {} deep", limits::NESTING)));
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
