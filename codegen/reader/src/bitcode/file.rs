//! The layout of a bitcode file: finds the module, and sorts its records into the tables that numbers refer to.
//!
//! A function's values and metadata nodes continue the module's numbers while it is being read.

use std::ops::Range;

use comber_mir::{Error, Loc, Result};
use rustc_hash::FxHashMap;

use super::codes::{block, constant, metadata, module, ty};
use super::cursor::{Block, string_lengths};
use super::records::{Record, Records, malformed, text};
use super::stream::Stream;

const MAGIC: &[u8] = b"BC\xC0\xDE";
/// This starts a header that may come before the bitcode.
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
/// Where that header has the offset of the bitcode.
const WRAPPED_OFFSET: usize = 8;
/// The version of the module's records that has its names in a string table, from LLVM 5 on.
const VERSION: u64 = 2;
/// How many blocks a small module has in it.
const USUAL_BLOCKS: usize = 16;
/// Where a function's record says that it is only declared.
const IS_DECLARATION: usize = 4;

pub(crate) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The module's target triple, and its offset.
pub(crate) fn triple(bytes: &[u8]) -> Option<(String, usize)> {
    let Container { mut stream, module, .. } = Container::find(bytes, 0).ok()?;
    /// Only the version comes before the triple among the module's own records.
    const USUAL_BYTES: usize = 64;
    let mut records = Records::for_bytes(USUAL_BYTES);
    let range = stream.decode_until(&module, &mut records, &mut Vec::new(), Some(module::TRIPLE)).ok()?;
    let (record, triple) = records.slice(range).find(|(record, _)| record.code == module::TRIPLE)?;
    Some((text(triple), record.loc.0 as usize))
}

/// The name of the function whose block has this offset in it, or of the global whose record starts there.
pub(crate) fn global_at(bytes: &[u8], offset: usize) -> Option<&str> {
    let file = File::open(bytes, 0).ok()?;
    let global = file.globals.iter().find(|global| global.is_at(offset))?;
    Some(global.name)
}

/// A stream, and the blocks at its top level that matter.
struct Container<'s> {
    stream: Stream<'s>,
    module: Block,
    strings: Block,
}

impl<'s> Container<'s> {
    fn find(bytes: &'s [u8], start: u32) -> Result<Self> {
        let offset = bitcode_offset(bytes).ok_or_else(|| malformed(Loc(start), "the wrapper holds no bitcode"))?;
        let stream = Stream::new(bytes, start);
        let blocks = stream.top_level(offset + MAGIC.len())?;
        let mut modules = blocks.iter().filter(|block| block.id == block::MODULE);
        let module = modules.next();
        if let Some(second) = modules.next() {
            return Err(Error::unsupported(stream.loc(second.bytes.start), "a file with several modules"));
        }
        let strings = blocks.iter().find(|block| block.id == block::STRINGS);
        match (module, strings) {
            (Some(module), Some(strings)) => Ok(Container { stream, module: module.clone(), strings: strings.clone() }),
            _ => Err(malformed(stream.loc(bytes.len()), "the file is cut short")),
        }
    }
}

/// Where the bitcode starts, after any wrapper.
fn bitcode_offset(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(MAGIC) {
        return Some(0);
    }
    let word = bytes.get(WRAPPED_OFFSET..)?.first_chunk()?;
    let offset = u32::from_le_bytes(*word) as usize;
    let holds_bitcode = offset.is_multiple_of(size_of::<u32>()) && bytes.get(offset..)?.starts_with(MAGIC);
    if holds_bitcode { Some(offset) } else { None }
}

/// The address space that a data layout gives to the stack.
fn alloca_space(layout: &str) -> u64 {
    let mut entries = layout.split('-').filter_map(|entry| entry.strip_prefix('A'));
    entries.find_map(|number| number.parse().ok()).unwrap_or(0)
}

/// The name of a global, from the module's table of strings.
fn name_at(strings: &[u8], offset: u64, len: u64) -> Option<&str> {
    let bytes = strings.get(offset as usize..)?.get(..len as usize)?;
    str::from_utf8(bytes).ok()
}

/// The record of a variable, a function or an alias, with what belongs to it.
pub(super) struct Global<'s> {
    pub name: &'s str,
    pub record: Record,
    pub body: Option<Block>,
    /// For a variable or a declaration: its number, then pairs of a kind of metadata and a node.
    pub attachments: Option<Record>,
}

impl Global<'_> {
    /// Whether its record starts at this offset, or its body has the offset in it.
    fn is_at(&self, offset: usize) -> bool {
        self.record.loc.0 as usize == offset || self.body.as_ref().is_some_and(|body| body.bytes.contains(&offset))
    }
}

/// The records that define a type.
#[derive(Clone, Copy)]
pub(super) struct TypeRecords {
    pub name: Option<Record>,
    pub shape: Record,
}

/// What the number of a value stands for, unless it is an instruction's result.
#[derive(Clone, Copy)]
pub(super) enum Value {
    /// The global with this index.
    Global(usize),
    Constant {
        ty: u64,
        record: Record,
    },
    Parameter,
}

/// What the number of a metadata node stands for.
#[derive(Clone, Copy)]
pub(super) enum Node<'s> {
    String(&'s [u8]),
    Record(Record),
}

/// Where the parts of the function that is being read are among the records.
pub(super) struct FunctionCode {
    pub first_value: usize,
    first_node: usize,
    pub instructions: Range<usize>,
    pub names: Range<usize>,
    pub attachments: Range<usize>,
    pub loc: Loc,
}

/// The tables of a module, as records that have not been interpreted.
pub(super) struct File<'s> {
    stream: Stream<'s>,
    pub records: Records,
    pub triple: String,
    /// The address space of an `alloca` that names none, from the data layout.
    pub alloca_space: u64,
    pub globals: Vec<Global<'s>>,
    pub values: Vec<Value>,
    pub types: Vec<TypeRecords>,
    /// The indices of the lists' records.
    pub attribute_lists: Range<usize>,
    /// The record of each group, by its number.
    pub attribute_groups: FxHashMap<u64, Record>,
    pub nodes: Vec<Node<'s>>,
    /// The records of a name and of its nodes.
    pub named_nodes: Vec<(Record, Record)>,
    /// The number of each kind of metadata, with its record, sorted by number.
    metadata_kinds: Vec<(u64, Record)>,
    pub scopes: Vec<String>,
    pub sections: Vec<String>,
}

impl<'s> File<'s> {
    pub fn open(bytes: &'s [u8], start: u32) -> Result<Self> {
        let Container { stream, module, strings } = Container::find(bytes, start)?;
        let mut file = File {
            stream,
            records: Records::for_bytes(bytes.len()),
            triple: String::new(),
            alloca_space: 0,
            globals: Vec::new(),
            values: Vec::new(),
            types: Vec::new(),
            attribute_lists: 0..0,
            attribute_groups: FxHashMap::default(),
            nodes: Vec::new(),
            named_nodes: Vec::new(),
            metadata_kinds: Vec::new(),
            scopes: Vec::new(),
            sections: Vec::new(),
        };
        let string_records = file.decode(&strings)?;
        let strings = file.records.slice(string_records).find_map(|(_, operands)| file.blob(operands));
        let mut blocks = Vec::with_capacity(USUAL_BLOCKS);
        let own = file.stream.decode(&module, &mut file.records, &mut blocks)?;
        let bodies = blocks.iter().filter(|block| block.id == block::FUNCTION);
        file.module_records(own, strings.unwrap_or_default(), bodies)?;
        for block in &blocks {
            file.module_table(block)?;
        }
        Ok(file)
    }

    fn decode(&mut self, block: &Block) -> Result<Range<usize>> {
        self.stream.decode(block, &mut self.records, &mut Vec::new())
    }

    /// The letters of the name of a kind of metadata.
    pub fn kind_name(&self, kind: u64) -> Option<&[u64]> {
        let index = self.metadata_kinds.binary_search_by_key(&kind, |&(kind, _)| kind).ok()?;
        let (_, record) = self.metadata_kinds[index];
        Some(&self.records.operands(record)[1..])
    }

    fn blob(&self, operands: &[u64]) -> Option<&'s [u8]> {
        let &[offset, len] = operands else { return None };
        self.stream.blob(offset, len)
    }

    /// Reads the module's own records. `bodies` are in the order of the records of the functions that have one.
    fn module_records<'b>(
        &mut self,
        range: Range<usize>,
        strings: &'s [u8],
        mut bodies: impl Iterator<Item = &'b Block>,
    ) -> Result<()> {
        for (record, operands) in self.records.slice(range) {
            match (record.code, operands) {
                (module::VERSION, &[version]) if version != VERSION => {
                    let what = format!("version {version} of the module's records");
                    return Err(Error::unsupported(record.loc, what));
                }
                (module::TRIPLE, _) => self.triple = text(operands),
                (module::SECTION, _) => self.sections.push(text(operands)),
                (module::LAYOUT, _) => self.alloca_space = alloca_space(&text(operands)),
                (module::ASM, [_, ..]) => return Err(Error::unsupported(record.loc, "`module asm`")),
                (module::VARIABLE | module::FUNCTION | module::ALIAS | module::IFUNC, &[offset, len, ..]) => {
                    let Some(name) = name_at(strings, offset, len) else {
                        return Err(malformed(record.loc, "a name is missing, or is not UTF-8"));
                    };
                    let mut body = None;
                    if record.code == module::FUNCTION && operands.get(IS_DECLARATION) == Some(&0) {
                        let block = bodies.next().ok_or_else(|| malformed(record.loc, "a body is missing"))?;
                        body = Some(block.clone());
                    }
                    self.values.push(Value::Global(self.globals.len()));
                    self.globals.push(Global { name, record, body, attachments: None });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn module_table(&mut self, block: &Block) -> Result<()> {
        match block.id {
            block::INFO => {
                // The stream keeps the abbreviations that it defines.
                self.decode(block)?;
            }
            block::TYPES => self.add_types(block)?,
            block::CONSTANTS => self.add_constants(block)?,
            block::METADATA => self.add_nodes(block)?,
            block::ATTRIBUTE_LISTS => self.attribute_lists = self.decode(block)?,
            block::ATTRIBUTE_GROUPS => {
                let range = self.decode(block)?;
                self.attribute_groups.reserve(range.len());
                for (record, operands) in self.records.slice(range) {
                    if let Some(&number) = operands.first() {
                        self.attribute_groups.insert(number, record);
                    }
                }
            }
            block::METADATA_KINDS => {
                let range = self.decode(block)?;
                self.metadata_kinds.reserve(range.len());
                for (record, operands) in self.records.slice(range) {
                    if let Some(&kind) = operands.first() {
                        self.metadata_kinds.push((kind, record));
                    }
                }
                self.metadata_kinds.sort_by_key(|&(kind, _)| kind);
            }
            block::SCOPES => {
                let range = self.decode(block)?;
                self.scopes.extend(self.records.slice(range).map(|(_, name)| text(name)));
            }
            _ => {}
        }
        Ok(())
    }

    fn add_types(&mut self, block: &Block) -> Result<()> {
        let range = self.decode(block)?;
        self.types.reserve(range.len());
        let mut name = None;
        for &record in &self.records.list[range] {
            match record.code {
                ty::COUNT => {}
                ty::NAME => name = Some(record),
                _ => self.types.push(TypeRecords { name: name.take(), shape: record }),
            }
        }
        Ok(())
    }

    fn add_constants(&mut self, block: &Block) -> Result<()> {
        let range = self.decode(block)?;
        self.values.reserve(range.len());
        let mut ty = None;
        for (record, operands) in self.records.slice(range) {
            if record.code == constant::SET_TYPE {
                ty = operands.first().copied();
                continue;
            }
            let ty = ty.ok_or_else(|| malformed(record.loc, "a constant has no type"))?;
            self.values.push(Value::Constant { ty, record });
        }
        Ok(())
    }

    fn add_nodes(&mut self, block: &Block) -> Result<()> {
        let range = self.decode(block)?;
        self.nodes.reserve(range.len());
        let mut name = None;
        for (record, operands) in self.records.slice(range) {
            match record.code {
                metadata::STRINGS => {
                    let strings =
                        self.strings(operands).ok_or_else(|| malformed(record.loc, "bad strings of metadata"))?;
                    self.nodes.extend(strings);
                }
                metadata::NAME => name = Some(record),
                metadata::NAMED_NODE => {
                    if let Some(name) = name.take() {
                        self.named_nodes.push((name, record));
                    }
                }
                metadata::GLOBAL_ATTACHMENT => {
                    let global = operands.first().and_then(|&number| self.globals.get_mut(number as usize));
                    let global = global.ok_or_else(|| malformed(record.loc, "metadata is attached to no global"))?;
                    global.attachments = Some(record);
                }
                metadata::KIND | metadata::INDEX_OFFSET | metadata::INDEX => {}
                _ => self.nodes.push(Node::Record(record)),
            }
        }
        Ok(())
    }

    /// The strings of metadata in one record. Its blob has their lengths, and then their characters.
    fn strings(&self, operands: &[u64]) -> Option<Vec<Node<'s>>> {
        let (&[count, characters_offset], blob) = operands.split_first_chunk()?;
        let (lengths, mut characters) = self.blob(blob)?.split_at_checked(characters_offset as usize)?;
        let mut strings = Vec::new();
        for len in string_lengths(lengths, count as usize) {
            let string = characters.split_off(..len as usize)?;
            strings.push(Node::String(string));
        }
        Some(strings)
    }

    /// Decodes a function, and numbers its parameters, constants and nodes.
    pub fn enter_function(&mut self, body: &Block, params: usize) -> Result<FunctionCode> {
        let mut blocks = Vec::new();
        let mut code = FunctionCode {
            first_value: self.values.len(),
            first_node: self.nodes.len(),
            instructions: self.stream.decode(body, &mut self.records, &mut blocks)?,
            names: 0..0,
            attachments: 0..0,
            loc: self.stream.loc(body.bytes.start),
        };
        self.values.resize(code.first_value + params, Value::Parameter);
        for block in &blocks {
            match block.id {
                block::CONSTANTS => self.add_constants(block)?,
                block::METADATA => self.add_nodes(block)?,
                block::VALUE_NAMES => code.names = self.decode(block)?,
                block::ATTACHMENTS => code.attachments = self.decode(block)?,
                _ => {}
            }
        }
        Ok(code)
    }

    /// Forgets what [`Self::enter_function`] added.
    pub fn leave_function(&mut self, code: FunctionCode) {
        self.values.truncate(code.first_value);
        self.nodes.truncate(code.first_node);
        self.records.truncate(code.instructions.start);
    }
}
