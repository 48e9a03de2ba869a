//! Reads a linked code object as a loader does.

use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SymbolIndex, elf};

use super::document::Node;
use super::elf::{ELFOSABI_AMDGPU_HSA, SETTINGS, SRAMECC_SHIFT, VERSION_BIAS, XNACK_SHIFT};
use super::image::{NOTE_OWNER, NT_AMDGPU_METADATA};
use super::link::{R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64};
use super::metadata::{Entry, KERNELS_KEY, PRINTF_KEY};
use super::{Abi, KernelDescriptor, KernelMetadata};
use crate::processor::Processor;
use crate::subtarget::{Setting, Subtarget, TargetError};

pub(super) type Header = elf::FileHeader64<LE>;

/// The most memory that the segments may ask for, since a few bytes of header could ask for any amount.
const MAX_MEMORY: u64 = 1 << 32;
const MACHINE_MASK: u32 = 0xff;

/// A linked code object, loaded at some base address. All addresses in it are relative to that base, as
/// `llvm-objdump` shows them; the pointers that relocations wrote into the segments include the base.
#[derive(Clone, Debug)]
pub struct CodeObject {
    /// The processor and its target id's settings. Each kernel has its own wave size.
    pub subtarget: Subtarget,
    /// The code object version.
    pub version: u8,
    /// What a loader maps.
    pub segments: Vec<Segment>,
    /// The functions and variables that it defines.
    pub symbols: Vec<LoadedSymbol>,
    /// The kernels that its metadata lists.
    pub kernels: Vec<LoadedKernel>,
    /// The entries of `amdhsa.printf`.
    pub printf: Vec<String>,
    /// It has a section that only LLVM's code generator writes.
    pub is_from_llvm: bool,
}

/// A run of memory that a loader maps.
#[derive(Clone, Debug)]
pub struct Segment {
    /// Where it starts.
    pub address: u64,
    /// The contents in memory, zero-initialised variables included.
    pub bytes: Vec<u8>,
    /// Whether kernels may write it.
    pub writable: bool,
    /// Whether it holds code.
    pub executable: bool,
}

/// A function or a variable that the code object defines.
#[derive(Clone, Debug)]
pub struct LoadedSymbol {
    /// Its name in the symbol table.
    pub name: String,
    /// Where it starts.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Whether it is code.
    pub is_function: bool,
}

/// A kernel of a code object.
#[derive(Clone, Debug)]
pub struct LoadedKernel {
    /// The code object's subtarget, with the descriptor's wave size and workgroup mode.
    pub subtarget: Subtarget,
    /// The address of the first instruction.
    pub entry: u64,
    /// Where its descriptor is.
    pub descriptor_address: u64,
    /// Its resources, inputs and modes.
    pub descriptor: KernelDescriptor,
    /// Its entry in the metadata.
    pub metadata: KernelMetadata,
}

/// Why some bytes cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The bytes are not valid ELF.
    #[error("malformed ELF file: {0}")]
    Elf(String),
    /// The file is for another machine or another runtime.
    #[error("not an AMDGPU code object for the HSA runtime")]
    NotHsa,
    /// The file has yet to be linked.
    #[error("this is a relocatable object; link it first")]
    NotLinked,
    /// The code object has this version, which is not supported.
    #[error("unsupported code object version {0}; versions 4 to 6 are supported")]
    Version(u8),
    /// The header has this machine number, which no supported processor has.
    #[error("unsupported processor {0:#x} in the ELF header")]
    Processor(u32),
    /// A relocation has this type, which is not supported.
    #[error("unsupported relocation of type {0}")]
    Relocation(u32),
    /// The file needs this symbol, and does not define it.
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    /// The file is valid ELF, but its contents are wrong in this way.
    #[error("malformed code object: {0}")]
    Malformed(&'static str),
    /// The feature list that came with the file was refused.
    #[error(transparent)]
    Features(#[from] TargetError),
}

impl From<object::read::Error> for ReadError {
    fn from(error: object::read::Error) -> ReadError {
        ReadError::Elf(error.to_string())
    }
}

impl CodeObject {
    /// Reads the file, and relocates it for the address `base`.
    pub fn load(file: &[u8], base: u64) -> Result<CodeObject, ReadError> {
        let header = Header::parse(file)?;
        let (subtarget, version) = read_target(header)?;
        let sections = header.sections(LE, file)?;
        let segments = read_segments(header, file)?;
        let symbols = read_symbols(&sections, file)?;
        let is_from_llvm = sections.section_by_name(LE, b".AMDGPU.gpr_maximums").is_some();
        let mut object =
            CodeObject { subtarget, version, segments, symbols, kernels: Vec::new(), printf: Vec::new(), is_from_llvm };
        object.relocate(&sections, file, base)?;
        for segment in header.program_headers(LE, file)? {
            let Some(mut notes) = segment.notes(LE, file)? else { continue };
            while let Some(note) = notes.next()? {
                if note.name() == NOTE_OWNER && note.n_type(LE) == NT_AMDGPU_METADATA {
                    object.read_metadata(note.desc())?;
                }
            }
        }
        Ok(object)
    }

    /// The function or variable of this name.
    pub fn symbol(&self, name: &str) -> Option<&LoadedSymbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<&LoadedKernel> {
        self.kernels.iter().find(|kernel| kernel.metadata.name == name)
    }

    /// The bytes from an address to the end of its segment.
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let (segment, offset) = self.locate(address)?;
        Some(&self.segments[segment].bytes[offset..])
    }

    /// The index of the segment that holds an address, and the offset in it.
    fn locate(&self, address: u64) -> Option<(usize, usize)> {
        self.segments.iter().enumerate().find_map(|(index, segment)| {
            let offset = address.checked_sub(segment.address).filter(|offset| *offset < segment.bytes.len() as u64)?;
            Some((index, offset as usize))
        })
    }

    fn pointer_at(&mut self, address: u64) -> Option<&mut [u8; 8]> {
        let (segment, offset) = self.locate(address)?;
        self.segments[segment].bytes[offset..].first_chunk_mut()
    }

    fn relocate(&mut self, sections: &SectionTable<Header>, file: &[u8], base: u64) -> Result<(), ReadError> {
        let symbols = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
        for section in sections.iter().filter(|section| section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0) {
            let Some((relocations, _)) = section.rela(LE, file)? else { continue };
            for relocation in relocations {
                let target = match relocation.r_type(LE, false) {
                    R_AMDGPU_RELATIVE64 => base,
                    R_AMDGPU_ABS64 => match symbols.symbol(SymbolIndex(relocation.r_sym(LE, false) as usize))? {
                        symbol if !symbol.is_undefined(LE) => base.wrapping_add(symbol.st_value(LE)),
                        symbol if symbol.is_weak() => 0,
                        symbol => return Err(ReadError::Undefined(text(symbols.symbol_name(LE, symbol)?))),
                    },
                    other => return Err(ReadError::Relocation(other)),
                };
                let value = target.wrapping_add_signed(relocation.r_addend(LE));
                let Some(place) = self.pointer_at(relocation.r_offset(LE)) else {
                    return Err(ReadError::Malformed("a relocation is outside the segments"));
                };
                *place = value.to_le_bytes();
            }
        }
        Ok(())
    }

    fn read_metadata(&mut self, note: &[u8]) -> Result<(), ReadError> {
        let document = Node::read_msgpack(note).ok_or(ReadError::Malformed("the metadata is not MessagePack"))?;
        self.printf.extend(document.get(PRINTF_KEY).and_then(Vec::<String>::from_node).unwrap_or_default());
        let kernels = document.get(KERNELS_KEY).and_then(Vec::<KernelMetadata>::from_node);
        for metadata in kernels.ok_or(ReadError::Malformed("a kernel's metadata has a value of the wrong kind"))? {
            let symbol = self.symbol(&metadata.symbol).ok_or_else(|| ReadError::Undefined(metadata.symbol.clone()))?;
            let descriptor_address = symbol.address;
            let Some(bytes) = self.bytes_at(descriptor_address).and_then(<[u8]>::first_chunk) else {
                return Err(ReadError::Malformed("a kernel descriptor is outside the segments"));
            };
            let descriptor = KernelDescriptor::from_bytes(bytes, &self.subtarget);
            let distance = i64::from_le_bytes(bytes[KernelDescriptor::ENTRY_OFFSET..].as_chunks().0[0]);
            let subtarget = self
                .subtarget
                .with_wave32(descriptor.wavefront_size32)
                .with_cumode(!descriptor.workgroup_processor_mode);
            let entry = descriptor_address.wrapping_add_signed(distance);
            self.kernels.push(LoadedKernel { subtarget, entry, descriptor_address, descriptor, metadata });
        }
        Ok(())
    }
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn read_target(header: &Header) -> Result<(Subtarget, u8), ReadError> {
    if header.e_machine(LE) != elf::EM_AMDGPU || header.e_ident.os_abi != ELFOSABI_AMDGPU_HSA {
        return Err(ReadError::NotHsa);
    }
    if header.e_type(LE) != elf::ET_DYN {
        return Err(ReadError::NotLinked);
    }
    Ok((read_subtarget(header)?, read_version(header)?))
}

pub(super) fn read_version(header: &Header) -> Result<u8, ReadError> {
    let version = header.e_ident.abi_version.saturating_add(VERSION_BIAS);
    if Abi::hsa(version).is_some() { Ok(version) } else { Err(ReadError::Version(version)) }
}

pub(super) fn read_subtarget(header: &Header) -> Result<Subtarget, ReadError> {
    let flags = header.e_flags(LE);
    let processor = Processor::ALL.iter().find(|processor| processor.elf_machine() == flags & MACHINE_MASK);
    let mut subtarget = Subtarget::new(*processor.ok_or(ReadError::Processor(flags & MACHINE_MASK))?);
    // An object does not say how its code holds 16-bit values, and only the opcodes on halves can stand for all code.
    subtarget = subtarget.with_real_true16(true);
    for (name, shift) in [("xnack", XNACK_SHIFT), ("sramecc", SRAMECC_SHIFT)] {
        let setting = SETTINGS[(flags >> shift) as usize % SETTINGS.len()];
        if matches!(setting, Setting::On | Setting::Off) {
            subtarget.change_setting(name, setting == Setting::On);
        }
    }
    Ok(subtarget)
}

fn read_segments(header: &Header, file: &[u8]) -> Result<Vec<Segment>, ReadError> {
    let mut segments = Vec::new();
    let mut memory_left = MAX_MEMORY;
    for segment in header.program_headers(LE, file)?.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD) {
        let contents = segment.data(LE, file).map_err(|()| ReadError::Malformed("a segment is outside the file"))?;
        let size = segment.p_memsz(LE).max(contents.len() as u64);
        let writable = segment.p_flags(LE) & elf::PF_W != 0;
        let executable = segment.p_flags(LE) & elf::PF_X != 0;
        if executable && size > contents.len() as u64 {
            return Err(ReadError::Malformed("a segment of code is larger than its bytes in the file"));
        }
        memory_left = memory_left.checked_sub(size).ok_or(ReadError::Malformed("the segments need more than 4 GiB"))?;
        let mut bytes = vec![0; size as usize];
        bytes[..contents.len()].copy_from_slice(contents);
        segments.push(Segment { address: segment.p_vaddr(LE), bytes, writable, executable });
    }
    Ok(segments)
}

fn read_symbols(sections: &SectionTable<Header>, file: &[u8]) -> Result<Vec<LoadedSymbol>, ReadError> {
    let mut table = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
    if table.is_empty() {
        table = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
    }
    let is_placed = |symbol: &&elf::Sym64<LE>| !symbol.is_undefined(LE) && !symbol.is_absolute(LE);
    let load = |symbol: &elf::Sym64<LE>| {
        let name = text(table.symbol_name(LE, symbol)?);
        let is_function = symbol.st_type() == elf::STT_FUNC;
        Ok(LoadedSymbol { name, address: symbol.st_value(LE), size: symbol.st_size(LE), is_function })
    };
    table.iter().filter(is_placed).map(load).collect()
}
