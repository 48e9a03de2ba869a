//! Reads a relocatable or a linked object back into an image: sections, symbols and relocations.
//!
//! A linked object has lost the relocations of its code, so the disassembler looks for those itself.

use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, elf};

use super::document::Node;
use super::elf::{ELFOSABI_AMDGPU_HSA, SHN_AMDGPU_LDS};
use super::image::{Image, Kind, NOTE_OWNER, NT_AMDGPU_METADATA, PlacedSymbol, relocation_size};
use super::link::{R_AMDGPU_RELATIVE64, elf_type};
use super::read::{Header, read_subtarget, read_version, text};
use super::{Abi, Binding, KernelDescriptor, ReadError, Relocation, Visibility};
use crate::inst::{RelocationKind, SymbolRef};
use crate::subtarget::Subtarget;

const OUTSIDE: ReadError = ReadError::Malformed("a relocation refers to nothing that is loaded");

const MAX_ALIGNMENT: u64 = 1 << 24;
/// The most that the sections may come to.
const MAX_SIZE: u64 = 1 << 32;

/// Where a section of the file is in the image.
#[derive(Clone, Copy)]
struct Piece {
    kind: Kind,
    start: u64,
    address: u64,
    size: u64,
}

pub(super) struct Unlinked {
    pub(super) image: Image,
    pub(super) subtarget: Subtarget,
    pub(super) abi: Abi,
    pub(super) metadata: Option<Node>,
    pub(super) is_linked: bool,
    /// By the file's section indices.
    pieces: Vec<Option<Piece>>,
}

impl Unlinked {
    pub(super) fn read(file: &[u8]) -> Result<Unlinked, ReadError> {
        let header = Header::parse(file)?;
        if header.e_machine(LE) != elf::EM_AMDGPU {
            return Err(ReadError::NotHsa);
        }
        let abi = match header.e_ident.os_abi {
            ELFOSABI_AMDGPU_HSA => Abi::hsa(read_version(header)?)
                .ok_or(ReadError::Malformed("only versions 4 to 6 can be disassembled"))?,
            elf::ELFOSABI_NONE => Abi::Bare,
            _ => return Err(ReadError::NotHsa),
        };
        let mut subtarget = read_subtarget(header)?;
        if abi == Abi::Bare {
            subtarget = Subtarget::new(subtarget.processor());
        }
        let is_linked = header.e_type(LE) != elf::ET_REL;
        let mut object =
            Unlinked { image: Image::default(), subtarget, abi, metadata: None, is_linked, pieces: Vec::new() };
        let sections = header.sections(LE, file)?;
        for section in sections.iter() {
            let piece = object.read_section(section, file)?;
            object.pieces.push(piece);
        }
        let mut symbols = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
        if symbols.is_empty() {
            symbols = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
        }
        for symbol in symbols.iter() {
            object.read_symbol(symbol, &symbols)?;
        }
        object.read_relocations(&sections, file)?;
        Ok(object)
    }

    /// The bytes of the kernel descriptor that a symbol names, if it names one.
    pub(super) fn descriptor_bytes(&self, symbol: &PlacedSymbol) -> Option<&[u8; KernelDescriptor::SIZE]> {
        if self.abi == Abi::Bare || !symbol.name.ends_with(".kd") {
            return None;
        }
        let (kind, offset) = symbol.place?;
        self.image.sections[kind as usize].bytes.get(offset as usize..)?.first_chunk()
    }

    /// The address that a place in the image has in a linked file.
    pub(super) fn address_of(&self, kind: Kind, offset: u64) -> Option<u64> {
        let holds = |piece: &&Piece| piece.kind == kind && (piece.start..piece.start + piece.size).contains(&offset);
        self.pieces.iter().flatten().find(holds).map(|piece| piece.address.wrapping_add(offset - piece.start))
    }

    /// The place in the image of an address in a linked file. Failing all else, it may be a section's end.
    pub(super) fn place_of(&self, address: u64) -> Option<(Kind, u64)> {
        let offset_in = |piece: &Piece| address.wrapping_sub(piece.address);
        let pieces = || self.pieces.iter().flatten();
        let holder = pieces().find(|piece| offset_in(piece) < piece.size);
        let piece = holder.or_else(|| pieces().find(|piece| offset_in(piece) == piece.size))?;
        Some((piece.kind, piece.start + offset_in(piece)))
    }

    /// Adds a symbol without a name for a place.
    pub(super) fn add_label(&mut self, place: (Kind, u64)) -> u32 {
        self.image.symbols.push(PlacedSymbol::label(Some(place)));
        self.image.symbols.len() as u32 - 1
    }

    /// Assemblers refer to a local symbol by its section and offset. This gives the reference a label again.
    fn with_own_label(&mut self, reference: SymbolRef) -> SymbolRef {
        // What the usual sequences add for the distance from `s_getpc_b64`, or from the start of a descriptor.
        let addend = match reference.kind {
            RelocationKind::Rel32Lo => 4,
            RelocationKind::Rel32Hi => 12,
            RelocationKind::Rel64 => KernelDescriptor::ENTRY_OFFSET as i32,
            _ => 0,
        };
        let symbol = &self.image.symbols[reference.symbol as usize];
        if symbol.elf_type == elf::STT_SECTION
            && let Some((kind, start)) = symbol.place
            && let Some(offset) = start.checked_add_signed(i64::from(reference.addend) - i64::from(addend))
            && offset <= self.image.sections[kind as usize].size
        {
            return SymbolRef { symbol: self.add_label((kind, offset)), addend, ..reference };
        }
        reference
    }

    fn read_section(&mut self, section: &elf::SectionHeader64<LE>, file: &[u8]) -> Result<Option<Piece>, ReadError> {
        if let Some(mut notes) = section.notes(LE, file)? {
            while let Some(note) = notes.next()? {
                if note.name() == NOTE_OWNER && note.n_type(LE) == NT_AMDGPU_METADATA {
                    let document = Node::read_msgpack(note.desc())
                        .ok_or(ReadError::Malformed("the metadata is not MessagePack"))?;
                    self.metadata = match self.metadata.take() {
                        Some(earlier) => Some(earlier.joined(document)),
                        None => Some(document),
                    };
                }
            }
        }
        let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
        if !has(elf::SHF_ALLOC) {
            return Ok(None);
        }
        let kind = match section.sh_type(LE) {
            elf::SHT_NOBITS => Kind::Bss,
            elf::SHT_PROGBITS if has(elf::SHF_EXECINSTR) => Kind::Text,
            elf::SHT_PROGBITS | elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY if has(elf::SHF_WRITE) => Kind::Data,
            elf::SHT_PROGBITS => Kind::Rodata,
            _ => return Ok(None),
        };
        let size = section.sh_size(LE);
        let alignment = section.sh_addralign(LE).max(1);
        let merged = self.image.section(kind);
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT || size.saturating_add(merged.size) > MAX_SIZE {
            return Err(ReadError::Malformed("a section has an impossible size or alignment"));
        }
        let start = match kind {
            Kind::Bss => merged.reserve(size, alignment),
            _ => merged.append(section.data(LE, file)?, alignment, kind.fill()),
        };
        Ok(Some(Piece { kind, start, address: section.sh_addr(LE), size }))
    }

    /// Adds a symbol. One that is neither placed nor undefined gets no name, so nothing can refer to it.
    fn read_symbol(&mut self, symbol: &elf::Sym64<LE>, table: &SymbolTable<Header>) -> Result<u32, ReadError> {
        let piece = self.pieces.get(usize::from(symbol.st_shndx(LE))).copied().flatten();
        let place = piece.and_then(|piece| {
            let offset = symbol.st_value(LE).wrapping_sub(piece.address);
            if offset <= piece.size { Some((piece.kind, piece.start + offset)) } else { None }
        });
        let lds_alignment = if symbol.st_shndx(LE) == SHN_AMDGPU_LDS { Some(symbol.st_value(LE)) } else { None };
        let is_usable = place.is_some() || lds_alignment.is_some() || symbol.is_undefined(LE);
        self.image.symbols.push(PlacedSymbol {
            name: if is_usable { text(table.symbol_name(LE, symbol)?) } else { String::new() },
            binding: match symbol.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            },
            visibility: match symbol.st_visibility() {
                elf::STV_DEFAULT => Visibility::Default,
                elf::STV_PROTECTED => Visibility::Protected,
                _ => Visibility::Hidden,
            },
            elf_type: symbol.st_type(),
            place,
            size: symbol.st_size(LE),
            lds_alignment,
        });
        Ok(self.image.symbols.len() as u32 - 1)
    }

    fn read_relocations(&mut self, sections: &SectionTable<Header>, file: &[u8]) -> Result<(), ReadError> {
        for section in sections.iter() {
            let Some((relocations, link)) = section.rela(LE, file)? else { continue };
            // A linked file's relocations give addresses, and those of other files offsets in one section.
            let target = self.pieces.get(section.sh_info(LE) as usize).copied().flatten();
            let is_loaded =
                if self.is_linked { section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0 } else { target.is_some() };
            if !is_loaded {
                continue;
            }
            let table = sections.symbol_table_by_index(LE, file, link)?;
            for relocation in relocations {
                let reference = self.read_reference(relocation, &table)?;
                let offset = relocation.r_offset(LE);
                let place = if self.is_linked {
                    self.place_of(offset)
                } else {
                    target.map(|piece| (piece.kind, piece.start.saturating_add(offset)))
                };
                let (kind, offset) = place.ok_or(OUTSIDE)?;
                let merged = self.image.section(kind);
                if offset.saturating_add(relocation_size(reference.kind) as u64) > merged.bytes.len() as u64 {
                    return Err(OUTSIDE);
                }
                merged.relocations.push(Relocation { offset: offset as usize, reference });
            }
        }
        Ok(())
    }

    fn read_reference(
        &mut self,
        relocation: &elf::Rela64<LE>,
        table: &SymbolTable<Header>,
    ) -> Result<SymbolRef, ReadError> {
        let r_type = relocation.r_type(LE, false);
        let addend = relocation.r_addend(LE);
        if r_type == R_AMDGPU_RELATIVE64 {
            let place = self.place_of(addend as u64).ok_or(OUTSIDE)?;
            return Ok(SymbolRef { symbol: self.add_label(place), kind: RelocationKind::Abs64, addend: 0 });
        }
        let entry = table.symbol(object::SymbolIndex(relocation.r_sym(LE, false) as usize))?;
        let symbol = self.read_symbol(entry, table)?;
        let kind = relocation_kind(r_type)?;
        let addend = addend.try_into().map_err(|_| OUTSIDE)?;
        let reference = self.with_own_label(SymbolRef { symbol, kind, addend });
        let target = &self.image.symbols[reference.symbol as usize];
        if target.place.is_none() && target.name.is_empty() {
            return Err(OUTSIDE);
        }
        Ok(reference)
    }
}

fn relocation_kind(r_type: u32) -> Result<RelocationKind, ReadError> {
    use RelocationKind::*;
    let kinds = [Abs32, Abs32Lo, Abs32Hi, Abs64, Rel32, Rel32Lo, Rel32Hi, Rel64, GotPcRel32Lo, GotPcRel32Hi];
    kinds.into_iter().find(|kind| elf_type(*kind) == r_type).ok_or(ReadError::Relocation(r_type))
}
