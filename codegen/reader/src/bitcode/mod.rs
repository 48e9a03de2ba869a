//! The reader of LLVM's bitcode.
//!
//! Opening a file decodes the module's own tables into records. A type, a constant, a list of attributes or a metadata
//! node is interpreted only when something needs it, and a function's block is not even decoded until then.

mod attributes;
mod body;
mod calls;
mod codes;
mod constants;
mod file;
mod globals;
mod instructions;
mod memory;
mod metadata;
mod stream;
mod types;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Error, GlobalId, GlobalKind, Loc, Result, Type};
use rustc_hash::FxHashMap;

use self::attributes::AttributeList;
use self::codes::module;
use self::file::File;
use crate::build::{KnownIntrinsic, Types};
use crate::limits;
use crate::link::{Body, NamedMetadata, Shared, SymbolId, Symbols, Unit};
pub(crate) use file::{global_at, is_bitcode, triple};

/// What has been interpreted of a file's tables.
struct Known<'s> {
    types: Vec<Option<Type>>,
    attribute_lists: FxHashMap<u64, AttributeList>,
    /// By the index of the declaration.
    intrinsics: FxHashMap<usize, KnownIntrinsic<'s>>,
    /// How many more parts of constants and metadata may be made. Shared ones could otherwise grow exponentially.
    budget: usize,
}

pub(crate) struct Bitcode<'s> {
    file: File<'s>,
    known: Known<'s>,
    first_symbol: SymbolId,
}

struct Reader<'r, 's> {
    file: &'r File<'s>,
    known: &'r mut Known<'s>,
    first_symbol: SymbolId,
    dialect: &'s dyn Dialect,
    types: &'r mut Types,
    symbols: &'r mut Symbols<'s>,
    depth: u32,
}

/// Lists the symbols of a file whose first byte has the location `start`.
pub(crate) fn open<'s>(bytes: &'s [u8], start: u32, shared: &mut Shared<'s>) -> Result<Bitcode<'s>> {
    let (file, first_symbol) = (File::open(bytes, start)?, shared.symbols.all.len());
    let known = Known {
        types: vec![None; file.types.len()],
        attribute_lists: FxHashMap::default(),
        intrinsics: FxHashMap::default(),
        budget: (1 << 20) + 8 * bytes.len(),
    };
    let mut bitcode = Bitcode { file, known, first_symbol };
    bitcode.reader(shared).list_symbols()?;
    Ok(bitcode)
}

impl<'s> Bitcode<'s> {
    fn reader<'r>(&'r mut self, Shared { dialect, types, symbols }: &'r mut Shared<'s>) -> Reader<'r, 's> {
        let Bitcode { file, known, first_symbol } = self;
        Reader { file, known, first_symbol: *first_symbol, dialect: *dialect, types, symbols, depth: 0 }
    }
}

impl<'s> Unit<'s> for Bitcode<'s> {
    fn read<'a>(
        &mut self,
        index: usize,
        id: GlobalId,
        arena: Option<&'a Arena>,
        shared: &mut Shared<'s>,
    ) -> Result<(GlobalKind, Option<Body<'a>>)> {
        let record = self.file.globals[index].record;
        match record.code {
            module::VARIABLE => return Ok((self.reader(shared).variable(index)?, None)),
            module::FUNCTION => {}
            _ => return Err(Error::unsupported(record.loc, "`ifunc`")),
        }
        let mut signature = self.reader(shared).signature(index)?;
        let mut body = None;
        if let Some((block, arena)) = self.file.globals[index].body.clone().zip(arena) {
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

    fn spend(&mut self, parts: usize, loc: Loc) -> Result<()> {
        let left = self.known.budget.checked_sub(parts);
        self.known.budget =
            left.ok_or_else(|| Error::unsupported(loc, "a constant or a node that is shared this heavily"))?;
        Ok(())
    }
}
