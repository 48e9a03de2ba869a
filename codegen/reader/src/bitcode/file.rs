//! The layout of a bitcode file: finds the module, and sorts its records into the tables that numbers refer to.
//!
//! A function's values and metadata nodes continue the module's numbers while it is being read.

use std::ops::Range;

use comber_mir::{Error, Loc, Result};
use rustc_hash::FxHashMap;

use super::codes::{block, constant, metadata, module, ty};
use super::stream::{Block, Record, Records, Stream, malformed, string_lengths, text};

const MAGIC: &[u8] = b"BC\xC0\xDE";
/// Starts a header whose third word is the offset of the bitcode.
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
/// The version of the module's records that has its names in a string table, from LLVM 5 on.
const VERSION: u64 = 2;
/// Where a function's record says that it is only declared.
const IS_DECLARATION: usize = 4;

pub(crate) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The module's target triple, and its offset.
pub(crate) fn triple(bytes: &[u8]) -> Option<(String, usize)> {
    let (mut stream, module, _) = find_module(bytes, 0).ok()?;
    let mut records = Records::default();
    let range = stream.decode(&module, &mut records, &mut Vec::new()).ok()?;
    let (record, triple) = records.slice(range).find(|(record, _)| record.code == module::TRIPLE)?;
    Some((text(triple), record.loc.0 as usize))
}

/// The name of the function whose block has this offset in it, or of the global whose record starts there.
pub(crate) fn global_at(bytes: &[u8], offset: usize) -> Option<&str> {
    let is_here = |global: &&Global| {
        global.record.loc.0 as usize == offset || global.body.as_ref().is_some_and(|body| body.bytes.contains(&offset))
    };
    File::open(bytes, 0).ok()?.globals.iter().find(is_here).map(|global| global.name)
}

/// The stream, the module's block and that of the string table.
fn find_module(bytes: &[u8], start: u32) -> Result<(Stream<'_>, Block, Block)> {
    let header = bytes.strip_prefix(WRAPPER_MAGIC).and_then(|header| header.get(4..)?.first_chunk());
    let (stream, offset) = (Stream::new(bytes, start), header.map_or(0, |&word| u32::from_le_bytes(word) as usize));
    if !offset.is_multiple_of(4) || !bytes.get(offset..).is_some_and(|rest| rest.starts_with(MAGIC)) {
        return Err(malformed(Loc(start), "the wrapper holds no bitcode"));
    }
    let blocks = stream.top_level(offset + MAGIC.len())?;
    let with_id = |id| blocks.iter().filter(move |block| block.id == id).cloned();
    if let Some(second) = with_id(block::MODULE).nth(1) {
        return Err(Error::unsupported(stream.loc(second.bytes.start), "a file with several modules"));
    }
    let found = with_id(block::MODULE).next().zip(with_id(block::STRINGS).next());
    let (module, strings) = found.ok_or_else(|| malformed(stream.loc(bytes.len()), "the file is cut short"))?;
    Ok((stream, module, strings))
}

pub(super) struct Global<'s> {
    pub name: &'s str,
    pub record: Record,
    pub body: Option<Block>,
    /// For a variable or a declaration: its number, then pairs of a kind of metadata and a node.
    pub attachments: Option<Record>,
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    /// With its index among the globals.
    Global(usize),
    Constant {
        ty: u64,
        record: Record,
    },
    Parameter,
}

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

pub(super) struct File<'s> {
    stream: Stream<'s>,
    pub records: Records,
    pub triple: String,
    /// The address space of an `alloca` that names none, from the data layout.
    pub alloca_space: u64,
    pub globals: Vec<Global<'s>>,
    pub values: Vec<Value>,
    /// Each type, after the record of its name if it has one.
    pub types: Vec<(Option<Record>, Record)>,
    pub attribute_lists: Range<usize>,
    pub attribute_groups: FxHashMap<u64, Record>,
    pub nodes: Vec<Node<'s>>,
    /// The records of a name and of its nodes.
    pub named_nodes: Vec<(Record, Record)>,
    pub metadata_kinds: FxHashMap<u64, String>,
    pub scopes: Vec<String>,
    pub sections: Vec<String>,
}

impl<'s> File<'s> {
    pub fn open(bytes: &'s [u8], start: u32) -> Result<Self> {
        let (stream, module, strings) = find_module(bytes, start)?;
        let mut file = File {
            stream,
            records: Records::default(),
            triple: String::new(),
            alloca_space: 0,
            globals: Vec::new(),
            values: Vec::new(),
            types: Vec::new(),
            attribute_lists: 0..0,
            attribute_groups: FxHashMap::default(),
            nodes: Vec::new(),
            named_nodes: Vec::new(),
            metadata_kinds: FxHashMap::default(),
            scopes: Vec::new(),
            sections: Vec::new(),
        };
        let (strings, mut blocks) = (file.decode(&strings)?, Vec::new());
        let strings = file.records.slice(strings).find_map(|(_, operands)| file.blob(operands)).unwrap_or_default();
        let own = file.stream.decode(&module, &mut file.records, &mut blocks)?;
        file.module_records(own, strings, blocks.iter().filter(|block| block.id == block::FUNCTION))?;
        blocks.iter().try_for_each(|block| file.module_table(block))?;
        Ok(file)
    }

    fn decode(&mut self, block: &Block) -> Result<Range<usize>> {
        self.stream.decode(block, &mut self.records, &mut Vec::new())
    }

    fn blob(&self, operands: &[u64]) -> Option<&'s [u8]> {
        let &[offset, len] = operands else { return None };
        self.stream.blob(offset, len)
    }

    /// The bodies are in the order of the records of the functions that have one.
    fn module_records<'b>(
        &mut self,
        range: Range<usize>,
        strings: &'s [u8],
        mut bodies: impl Iterator<Item = &'b Block>,
    ) -> Result<()> {
        for (record, operands) in self.records.slice(range) {
            match (record.code, operands) {
                (module::VERSION, &[version]) if version != VERSION => {
                    return Err(Error::unsupported(
                        record.loc,
                        format_args!("version {version} of the module's records"),
                    ));
                }
                (module::TRIPLE, _) => self.triple = text(operands),
                (module::SECTION, _) => self.sections.push(text(operands)),
                (module::LAYOUT, _) => {
                    let space = |entry: &str| entry.strip_prefix('A')?.parse().ok();
                    self.alloca_space = text(operands).split('-').find_map(space).unwrap_or(0);
                }
                (module::ASM, [_, ..]) => return Err(Error::unsupported(record.loc, "`module asm`")),
                (module::VARIABLE | module::FUNCTION | module::ALIAS | module::IFUNC, &[offset, len, ..]) => {
                    let name = strings.get(offset as usize..).and_then(|rest| rest.get(..len as usize));
                    let name = name.and_then(|name| str::from_utf8(name).ok());
                    let name = name.ok_or_else(|| malformed(record.loc, "a name is missing, or is not UTF-8"))?;
                    let has_body = record.code == module::FUNCTION && operands.get(IS_DECLARATION) == Some(&0);
                    let body =
                        has_body.then(|| bodies.next().ok_or_else(|| malformed(record.loc, "a body is missing")));
                    self.values.push(Value::Global(self.globals.len()));
                    self.globals.push(Global { name, record, body: body.transpose()?.cloned(), attachments: None });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn module_table(&mut self, block: &Block) -> Result<()> {
        match block.id {
            block::INFO => _ = self.decode(block)?,
            block::TYPES => self.add_types(block)?,
            block::CONSTANTS => self.add_constants(block)?,
            block::METADATA => self.add_nodes(block)?,
            block::ATTRIBUTE_LISTS => self.attribute_lists = self.decode(block)?,
            block::ATTRIBUTE_GROUPS => {
                let range = self.decode(block)?;
                let groups =
                    self.records.slice(range).filter_map(|(record, operands)| Some((*operands.first()?, record)));
                self.attribute_groups.extend(groups);
            }
            block::METADATA_KINDS => {
                let range = self.decode(block)?;
                let kinds = self.records.slice(range).filter_map(|(_, operands)| operands.split_first());
                self.metadata_kinds.extend(kinds.map(|(&kind, name)| (kind, text(name))));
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
        let (range, mut name) = (self.decode(block)?, None);
        for &record in &self.records.list[range] {
            match record.code {
                ty::COUNT => {}
                ty::NAME => name = Some(record),
                _ => self.types.push((name.take(), record)),
            }
        }
        Ok(())
    }

    fn add_constants(&mut self, block: &Block) -> Result<()> {
        let (range, mut ty) = (self.decode(block)?, None);
        for (record, operands) in self.records.slice(range) {
            match ty {
                _ if record.code == constant::SET_TYPE => ty = operands.first().copied(),
                Some(ty) => self.values.push(Value::Constant { ty, record }),
                None => return Err(malformed(record.loc, "a constant has no type")),
            }
        }
        Ok(())
    }

    fn add_nodes(&mut self, block: &Block) -> Result<()> {
        let (range, mut name) = (self.decode(block)?, None);
        for (record, operands) in self.records.slice(range) {
            match record.code {
                metadata::STRINGS => {
                    let strings =
                        self.strings(operands).ok_or_else(|| malformed(record.loc, "bad strings of metadata"))?;
                    self.nodes.extend(strings);
                }
                metadata::NAME => name = Some(record),
                metadata::NAMED_NODE => self.named_nodes.extend(name.take().map(|name| (name, record))),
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

    /// The blob has the lengths, and then the characters.
    fn strings(&self, operands: &[u64]) -> Option<Vec<Node<'s>>> {
        let (&[count, characters], blob) = operands.split_first_chunk()?;
        let (lengths, mut rest) = self.blob(blob)?.split_at_checked(characters as usize)?;
        string_lengths(lengths, count as usize).map(|len| rest.split_off(..len as usize).map(Node::String)).collect()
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

    pub fn leave_function(&mut self, code: FunctionCode) {
        self.values.truncate(code.first_value);
        self.nodes.truncate(code.first_node);
        self.records.truncate(code.instructions.start);
    }
}
