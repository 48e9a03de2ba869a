//! The reader of LLVM's bitcode.
//!
//! Opening a file decodes the module's own tables into records. A type, a constant, a list of attributes or a metadata
//! node is interpreted only when something needs it, and a function's block is not even decoded until then.

mod attributes;
mod body;
mod calls;
mod codes;
mod constants;
mod cursor;
mod file;
mod globals;
mod instructions;
mod memory;
mod metadata;
mod records;
mod stream;
mod types;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Error, GlobalId, GlobalKind, Loc, NamedMetadata, Result, Scratch, Type};
use rustc_hash::FxHashMap;

use self::attributes::AttributeList;
use self::codes::module;
use self::file::File;
use crate::build::{Attachment, KnownIntrinsic, Types};
use crate::limits;
use crate::link::{Body, Shared, SymbolId, Symbols, Unit};
pub(crate) use file::{global_at, is_bitcode, triple};

/// The parts of constants and metadata that any file may expand to.
const BASE_BUDGET: usize = 1 << 20;
/// How many more parts each byte of a file allows.
const BUDGET_PER_BYTE: usize = 8;

/// What has been interpreted of a file's tables.
struct Known<'s> {
    /// The types that have been used, by their numbers.
    types: Vec<Option<Type>>,
    /// The lists of attributes that have been used, by their numbers.
    attribute_lists: FxHashMap<u64, AttributeList>,
    /// What the kinds of metadata that have been met on instructions mean, by their numbers.
    attachments: FxHashMap<u64, Attachment>,
    /// The intrinsics that have been called, by the index of their declarations.
    intrinsics: FxHashMap<usize, KnownIntrinsic<'s>>,
    /// How many more parts of constants and metadata may be made. Shared ones could otherwise grow exponentially.
    budget: usize,
}

/// A file whose symbols have been listed.
pub(crate) struct Bitcode<'s> {
    file: File<'s>,
    known: Known<'s>,
    /// The symbol of the file's first global. The others follow it in order.
    first_symbol: SymbolId,
}

/// Reads one global, with the types, constants and metadata that it needs.
struct Reader<'r, 's> {
    file: &'r File<'s>,
    known: &'r mut Known<'s>,
    first_symbol: SymbolId,
    dialect: &'s dyn Dialect,
    scratch: &'s Scratch,
    types: &'r mut Types<'s>,
    symbols: &'r mut Symbols<'s>,
    /// How many types, constants or nodes enclose the one that is being read.
    depth: u32,
}

/// Lists the symbols of a file whose first byte has the location `start`.
pub(crate) fn open<'s>(bytes: &'s [u8], start: u32, shared: &mut Shared<'s>) -> Result<Bitcode<'s>> {
    let file = File::open(bytes, start)?;
    let first_symbol = shared.symbols.all.len();
    let known = Known {
        types: vec![None; file.types.len()],
        attribute_lists: FxHashMap::default(),
        attachments: FxHashMap::default(),
        intrinsics: FxHashMap::default(),
        budget: BASE_BUDGET + BUDGET_PER_BYTE * bytes.len(),
    };
    let mut bitcode = Bitcode { file, known, first_symbol };
    bitcode.reader(shared).list_symbols()?;
    Ok(bitcode)
}

impl<'s> Bitcode<'s> {
    fn reader<'r>(&'r mut self, Shared { dialect, scratch, types, symbols }: &'r mut Shared<'s>) -> Reader<'r, 's> {
        let Bitcode { file, known, first_symbol } = self;
        Reader { file, known, first_symbol: *first_symbol, dialect: *dialect, scratch, types, symbols, depth: 0 }
    }
}

impl<'s> Unit<'s> for Bitcode<'s> {
    fn read<'a>(
        &mut self,
        index: usize,
        id: GlobalId,
        arena: Option<&'a Arena>,
        shared: &mut Shared<'s>,
    ) -> Result<(GlobalKind, Option<Body<'s, 'a>>)> {
        let record = self.file.globals[index].record;
        match record.code {
            module::VARIABLE => return Ok((self.reader(shared).variable(index)?, None)),
            module::FUNCTION => {}
            _ => return Err(Error::unsupported(record.loc, "`ifunc`")),
        }
        let mut signature = self.reader(shared).signature(index)?;
        let mut body = None;
        if let Some(arena) = arena
            && let Some(block) = self.file.globals[index].body.clone()
        {
            let code = self.file.enter_function(&block, signature.params.len())?;
            let mut reader = self.reader(shared);
            reader.complete_signature(&mut signature, &code)?;
            body = Some(body::read(reader, arena, id, &signature, &code)?);
            self.file.leave_function(code);
        }
        Ok((GlobalKind::Function(signature), body))
    }

    fn named_metadata(&mut self, shared: &mut Shared<'s>) -> Result<NamedMetadata> {
        self.reader(shared).named_metadata()
    }

    fn triple(&self) -> &str {
        &self.file.triple
    }
}

impl Reader<'_, '_> {
    /// Reads something that can contain its own kind, within the limit on nesting, which also ends a cycle.
    fn nested<T>(&mut self, loc: Loc, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(limits::too_deep(loc));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Counts parts of a constant or of a node against the budget.
    fn spend(&mut self, parts: usize, loc: Loc) -> Result<()> {
        if parts > self.known.budget {
            return Err(limits::too_shared(loc, "a constant or a node"));
        }
        self.known.budget -= parts;
        Ok(())
    }
}
